//! The first rows of the table to be, under each column's name and type, which can be changed.

use std::collections::BTreeMap;

use lagline_views::{ImportColumn, ImportPlan};
use web_sys::HtmlInputElement;
use yew::prelude::{AttrValue, Callback, Event, Html, Properties, TargetCast};
use yew::prelude::{component, html, use_effect_with, use_node_ref};

use super::SetOption;
use crate::components::controls::select;
use crate::components::grid;

const TYPES: [&str; 9] = [
    "VARCHAR",
    "NUMBER",
    "FLOAT",
    "BOOLEAN",
    "DATE",
    "TIME",
    "TIMESTAMP_NTZ",
    "TIMESTAMP_TZ",
    "VARIANT",
];
/// A browser is slow to draw thousands of fields.
const MOST_COLUMNS: usize = 200;

pub fn table(plan: &ImportPlan, options: &BTreeMap<String, String>, set: &SetOption) -> Html {
    if plan.columns.is_empty() {
        return Html::default();
    }
    let columns = &plan.columns[..plan.columns.len().min(MOST_COLUMNS)];
    html! {
        <>
            <div class="grid import-preview" tabindex="0">
                <table aria-label="Preview">
                    <thead><tr>{ for columns.iter().map(|it| heading(it, options.get(&format!("type.{}", it.key)), set)) }</tr></thead>
                    <tbody>
                        for row in &plan.rows {
                            <tr>
                                for (column, cell) in columns.iter().zip(row) {
                                    <td class={grid::alignment(&column.ty)}>{ grid::value(cell, grid::brief) }</td>
                                }
                            </tr>
                        }
                    </tbody>
                </table>
            </div>
            if columns.len() < plan.columns.len() {
                <p class="muted">{ format!("The first {MOST_COLUMNS} columns are shown.") }</p>
            }
        </>
    }
}

fn heading(column: &ImportColumn, chosen: Option<&String>, set: &SetOption) -> Html {
    let ImportColumn { key, name, ty } = column;
    let setter = |prefix: &str| {
        let (option, set) = (format!("{prefix}.{key}"), set.clone());
        move |text: String| set.emit((option.clone(), Some(text).filter(|text| !text.is_empty())))
    };
    // The type at hand stands in for its family, as in NUMBER(38,2).
    let family = ty.split('(').next().unwrap_or(ty);
    let label = |option: &'static str| if option == family { ty.as_str() } else { option };
    let mut types: Vec<_> = TYPES.iter().map(|&it| (it.to_owned(), label(it))).collect();
    if !TYPES.contains(&family) {
        types.push((family.into(), ty));
    }
    html! {
        <th scope="col" key={key.as_str()}>
            <span class="hidden">{ name }</span>
            { field(format!("Name of {key}"), name.clone(), setter("name")) }
            { select(format!("Type of {key}"), &types, &chosen.map_or(family, String::as_str).to_owned(), setter("type")) }
        </th>
    }
}

/// Reports its text once that is finished: on Enter, or when it loses the focus.
pub fn field(label: impl Into<AttrValue>, text: String, change: impl Fn(String) + 'static) -> Html {
    html! { <Field label={label.into()} {text} change={Callback::from(change)} /> }
}

#[derive(PartialEq, Properties)]
struct FieldProps {
    label: AttrValue,
    text: String,
    change: Callback<String>,
}

/// Its text is set only when that changes, so that a redraw spares what is being typed.
#[component]
fn Field(FieldProps { label, text, change }: &FieldProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), text.clone()), |(node, text)| {
        node.cast::<HtmlInputElement>().inspect(|input| input.set_value(text));
    });
    let onchange =
        change.reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().value());
    html! {
        <input
            ref={node}
            type="text"
            aria-label={label}
            size={(text.chars().count() + 1).clamp(4, 30).to_string()}
            autocapitalize="off"
            spellcheck="false"
            {onchange}
        />
    }
}
