//! Functions that users write in SQL. The binder inlines them.

use lagline_diagnostic::Result;
use lagline_functions::Kind;
use lagline_query::{Column, Returns, Rows, UserFunction, check_function};
use lagline_syntax::{
    FunctionBody,
    ast::{self, Parameter},
};
use lagline_value::Type;

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId, Path},
    objects::{integration::Endpoint, table::check_distinct_words},
    result::{Instant, Report, y_or_n},
    scope::Scope,
    statement::show::Listed,
};

/// With an endpoint it is external, and its body is not used.
#[derive(Debug, Clone)]
pub struct Function(pub ast::Function, pub Option<Endpoint>);

/// What tells overloads apart: the parameters' types, without their sizes.
pub fn overload(types: impl Iterator<Item = Type>) -> String {
    types.map(unsized_name).collect::<Vec<_>>().join(", ")
}

fn unsized_name(ty: Type) -> String {
    ty.to_string().split('(').next().unwrap_or_default().to_owned()
}

pub fn signature(parameters: &[Parameter]) -> String {
    let each = parameters.iter().map(|p| format!("{} {}", p.name.text, unsized_name(p.ty)));
    format!("({})", each.collect::<Vec<_>>().join(", "))
}

impl Function {
    pub fn overload(&self) -> String {
        overload(self.0.parameters.iter().map(|parameter| parameter.ty))
    }

    pub fn for_query(&self, id: ObjectId, path: &Path) -> UserFunction {
        let columns =
            |list: &[Parameter]| list.iter().map(|p| Column::new(&p.name.text, p.ty)).collect();
        UserFunction {
            id: id.handle(),
            namespace: path.namespace(),
            name: path.name.to_string(),
            parameters: columns(&self.0.parameters),
            returns: match &self.0.returns {
                ast::Returns::Scalar(ty) => Returns::Scalar(*ty),
                ast::Returns::Table(list) => Returns::Table(columns(list)),
            },
            body: self.0.body.clone(),
            volatile: self.0.volatile,
        }
    }

    fn returns(&self) -> String {
        match &self.0.returns {
            ast::Returns::Scalar(ty) => ty.to_string(),
            ast::Returns::Table(columns) => format!("TABLE {}", signature(columns)),
        }
    }

    pub fn describe(&self) -> Rows {
        let properties = [
            ("signature", signature(&self.0.parameters)),
            ("returns", self.returns()),
            ("language", if self.1.is_some() { "EXTERNAL" } else { "SQL" }.into()),
            ("body", self.1.as_ref().map_or(body_text(&self.0.body), |to| &to.url).into()),
        ];
        Report::of(&properties)
            .column("property", |p| p.0)
            .column("value", |p| p.1.as_str())
            .finish()
    }
}

pub fn body_text(body: &FunctionBody) -> &str {
    match body {
        FunctionBody::Expr(expr) => expr.text(),
        FunctionBody::Query(query) => query.text(),
    }
}

impl Account {
    pub fn define_function(&self, object: &Object, definition: &ast::Function) -> Result<Function> {
        check_distinct_words(definition.parameters.iter().map(|p| &p.name))?;
        let function = Function(definition.clone(), None);
        let bound = function.for_query(object.id, &self.catalog.path(object));
        check_function(&bound, &Scope::of_session(self))?;
        Ok(function)
    }
}

struct Entry<'a> {
    owner: Option<&'a Listed<'a>>,
    name: &'a str,
    arguments: String,
    description: &'a str,
    kind: Kind,
}

/// Lists the built-in functions that `built_in` accepts, then the user's.
pub fn show(listed: &[Listed], built_in: impl Fn(&str) -> bool) -> Rows {
    let built_in = lagline_functions::all().filter(|f| built_in(f.name())).map(|function| Entry {
        owner: None,
        name: function.name(),
        arguments: function.signature().into(),
        description: function.summary(),
        kind: function.kind(),
    });
    let own = listed.iter().filter_map(|object| {
        let Body::Function(function) = &object.object.body else { return None };
        Some(Entry {
            owner: Some(object),
            name: &object.object.name,
            arguments: format!(
                "{}({}) RETURN {}",
                object.name,
                function.overload(),
                function.returns()
            ),
            description: object.object.comment.as_deref().unwrap_or("user-defined function"),
            kind: if matches!(function.0.returns, ast::Returns::Table(_)) {
                Kind::Table
            } else {
                Kind::Scalar
            },
        })
    });
    Report::of(&built_in.chain(own).collect::<Vec<_>>())
        .column("created_on", |f| f.owner.map(|o| Instant(o.created)))
        .column("name", |f| f.name)
        .column("schema_name", |f| f.owner.map_or("", |o| &o.path.schema))
        .column("is_builtin", |f| y_or_n(f.owner.is_none()))
        .column("is_aggregate", |f| y_or_n(f.kind == Kind::Aggregate))
        .column("arguments", |f| f.arguments.as_str())
        .column("description", |f| f.description)
        .column("catalog_name", |f| f.owner.map_or("", |o| &o.path.database))
        .column("is_table_function", |f| y_or_n(f.kind == Kind::Table))
        .constant("language", "SQL")
        .finish()
}
