//! AT, BEFORE and CHANGES: which versions of a table a query reads.

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_syntax::{TravelPoint, fold};
use sqlparser::ast::{self, TableVersion};

use super::{
    Binder,
    call::{argument_list, named_arguments},
    foreign,
};
use crate::{Changes, Travel};

/// The default is the latest version.
#[derive(Default)]
pub struct Version {
    pub travel: Option<Travel>,
    pub changes: Option<Changes>,
}

impl Binder<'_> {
    pub(super) fn version(&mut self, version: &TableVersion, span: Span) -> Result<Version> {
        match version {
            TableVersion::Function(at) => {
                Ok(Version { travel: self.travel(at, span)?, changes: None })
            }
            TableVersion::Changes { changes, at, end } => {
                let append_only = self.append_only(changes, span)?;
                let end = end.as_ref().map(|end| self.travel(end, span)).transpose()?.flatten();
                Ok(Version {
                    travel: self.travel(at, span)?,
                    changes: Some(Changes { append_only, end }),
                })
            }
            _ => Err(foreign("AS OF, for which there is AT(..),", span)),
        }
    }

    fn append_only(&self, changes: &ast::Expr, span: Span) -> Result<bool> {
        let information = match &clause_arguments(changes, span)?.1[..] {
            [] => return Ok(false),
            [(Some(name), ast::Expr::Identifier(kind))] if name == "INFORMATION" => fold(kind),
            _ => String::new(),
        };
        if !matches!(&*information, "DEFAULT" | "APPEND_ONLY") {
            let message = "CHANGES takes INFORMATION => DEFAULT or APPEND_ONLY.";
            return Err(Diagnostic::compilation(message).at(self.span(changes)));
        }
        Ok(information == "APPEND_ONLY")
    }

    fn travel(&mut self, clause: &ast::Expr, span: Span) -> Result<Option<Travel>> {
        let (word, args) = clause_arguments(clause, span)?;
        let usage = Diagnostic::compilation(format_args!(
            "{word} takes one of TIMESTAMP, OFFSET and STATEMENT."
        ));
        let (point, value) = match &args[..] {
            [] => return Ok(None),
            [(Some(point), value)] => (point.as_str(), value),
            _ => return Err(usage.at(self.span(clause))),
        };
        let point = match point {
            "TIMESTAMP" => TravelPoint::Timestamp,
            "OFFSET" => TravelPoint::Offset,
            "STATEMENT" => TravelPoint::Statement,
            "STREAM" => TravelPoint::Stream,
            _ => return Err(usage.at(self.span(clause))),
        };
        Ok(Some(Travel { before: word == "BEFORE", point, datum: self.constant(value)? }))
    }
}

type ClauseArguments<'a> = Vec<(Option<String>, &'a ast::Expr)>;

/// The word and the arguments of a clause that sqlparser reads as a call, such as `AT(..)`.
fn clause_arguments(clause: &ast::Expr, span: Span) -> Result<(String, ClauseArguments<'_>)> {
    let ast::Expr::Function(call) = clause else { return Err(foreign("This clause", span)) };
    Ok((call.name.to_string().to_uppercase(), named_arguments(argument_list(call), span)?))
}
