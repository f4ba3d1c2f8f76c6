//! The button that downloads rows as CSV.

use lagline_views::{Cell, Column, CsvSource, csv};
use yew::prelude::{Callback, Html, MouseEvent, html};

use crate::session::Session;

pub fn button(onclick: Callback<MouseEvent>) -> Html {
    html! { <button class="quiet" {onclick}>{ "Download CSV" }</button> }
}

/// For a statement's result. With a `query_id`, `rows` are only its start, and the engine has it all.
pub fn result_button(
    session: &Session,
    columns: &[Column],
    rows: &[Vec<Cell>],
    query_id: Option<&str>,
) -> Html {
    const NAME: &str = "result";
    if let Some(query_id) = query_id {
        let source = CsvSource::Result { query_id: query_id.into() };
        return button(session.on(move |session| session.download_csv(NAME, source.clone())));
    }
    let mut text = String::new();
    csv::write_header(&mut text, columns);
    rows.iter().for_each(|row| csv::write_row(&mut text, row));
    button(session.on(move |session| session.save_csv(NAME, text.clone())))
}
