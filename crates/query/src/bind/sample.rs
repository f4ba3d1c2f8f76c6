//! SAMPLE, of a number of rows or of a fraction of them.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_syntax::span_of;
use lagline_value::{Type, Value};
use sqlparser::ast;

use super::{Binder, foreign, from::From};
use crate::plan::{Op, Sample};

impl Binder<'_> {
    pub(super) fn sampled(
        &mut self,
        from: From,
        sample: Option<&ast::TableSampleKind>,
    ) -> Result<From> {
        let Some(
            ast::TableSampleKind::BeforeTableAlias(sample)
            | ast::TableSampleKind::AfterTableAlias(sample),
        ) = sample
        else {
            return Ok(from);
        };
        // BLOCK sampling picks whole partitions. Picking rows is one of the outcomes it allows for.
        let ast::TableSample {
            modifier: _,
            name: _,
            quantity: Some(quantity),
            seed,
            bucket: None,
            offset: None,
        } = &**sample
        else {
            return Err(foreign("This form of SAMPLE", from.span));
        };
        let span = from.span.to(self.place(self.text.source.enclosing(self.span(&quantity.value))));
        let seed = seed.as_ref().map(|seed| {
            self.count(&ast::Expr::Value(seed.value.clone()))
                .map_err(|e| e.at(span_of(seed.value.span)))
        });
        let sample = match (quantity.unit, seed.transpose()?.flatten()) {
            (Some(ast::TableSampleUnit::Rows), None) => {
                Sample::Rows(self.count(&quantity.value)?.unwrap_or(0))
            }
            (Some(ast::TableSampleUnit::Rows), _) => {
                return Err(Diagnostic::compilation(
                    "A sample of a fixed number of rows takes no seed.",
                )
                .at(span));
            }
            (_, seed) => match self.constant_as(&quantity.value, Type::Float)? {
                Value::F64(percent @ 0.0..=100.0) => {
                    Sample::Fraction { fraction: percent / 100.0, seed }
                }
                _ => {
                    return Err(Diagnostic::compilation(
                        "A sample's probability is from 0 to 100.",
                    )
                    .at(span));
                }
            },
        };
        Ok(From { plan: from.plan.then(Op::Sample(sample), span), ..from })
    }
}
