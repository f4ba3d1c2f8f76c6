//! The rest of CREATE FUNCTION, after the name.

use lagline_diagnostic::{Diagnostic, Result};

use crate::{
    ast::{Function, FunctionBody, ObjectKind, Parameter, Properties, Returns},
    cursor::Cursor,
    properties::Holder,
};

const LANGUAGES: &[&str] = &["Python", "Java", "JavaScript", "Scala"];

impl Cursor<'_> {
    pub(super) fn function(&mut self, properties: &mut Properties) -> Result<Function> {
        // The language decides what else may be written, but it comes late.
        self.refuse_other_languages()?;
        let holder = Holder::Object(ObjectKind::Function);
        let parameters = self.arguments(Self::parameter)?;
        if self.sees("COPY GRANTS") {
            self.property(holder, properties)?;
        }
        self.expect("RETURNS")?;
        let returns = if self.eat("TABLE") {
            Returns::Table(self.bracketed(|c| c.list(Self::parameter))?)
        } else {
            Returns::Scalar(self.data_type()?)
        };
        let mut immutable = false;
        while !self.eat("AS") {
            let start = self.span();
            if let Some(word) = self.eat_any(&["IMMUTABLE", "VOLATILE"]) {
                immutable = word == "IMMUTABLE";
            } else if let Some(what) = self.eat_any(&["MEMOIZABLE", "NOT NULL"]) {
                self.no_effect(what, start);
            } else if let Some(what) = self.eat_any(&["RETURNS NULL ON NULL INPUT", "STRICT"]) {
                return Err(self.not_simulated(format_args!("{what} on a function"), start));
            } else if self.eat_any(&["LANGUAGE SQL", "CALLED ON NULL INPUT", "NULL"]).is_none()
                && !self.property(holder, properties)?
            {
                return Err(self.expected(["AS", "LANGUAGE", "IMMUTABLE", "VOLATILE", "COMMENT"]));
            }
        }
        let span = self.span();
        self.string()?;
        let is_table = matches!(returns, Returns::Table(_));
        let body = self.read_string(span, |c| {
            // `(SELECT ..) + 1` starts like a query but is an expression.
            if is_table || c.sees("SELECT") || c.sees("WITH") {
                c.query().map(FunctionBody::Query)
            } else {
                c.expr().map(FunctionBody::Expr)
            }
        })?;
        Ok(Function { parameters, returns, immutable, body })
    }

    fn refuse_other_languages(&self) -> Result<()> {
        let ahead = (0..).take_while(|&at| !matches!(self.text_at(at), "" | "->>"));
        for at in ahead.filter(|&at| self.text_at(at).eq_ignore_ascii_case("LANGUAGE")) {
            let written = self.text_at(at + 1);
            if let Some(language) = LANGUAGES.iter().find(|it| it.eq_ignore_ascii_case(written)) {
                return Err(Diagnostic::not_simulated(format_args!("functions in {language}"))
                    .help("Write it in SQL. To invent rows, use TABLE(GENERATOR(..))."));
            }
        }
        Ok(())
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let parameter = Parameter { name: self.word()?, ty: self.data_type()? };
        let start = self.span();
        if self.eat("DEFAULT") {
            return Err(self.not_simulated("default values for parameters", start));
        }
        Ok(parameter)
    }
}
