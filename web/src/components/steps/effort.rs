//! What a refresh took, beside what a full refresh would have.

use lagline_display::format;
use lagline_views::{Effort, Price, StepThrough};
use yew::prelude::{Html, html};

pub fn effort(trace: &StepThrough) -> Html {
    let Some(own) = &trace.effort else { return Html::default() };
    let full = trace.effort_in_full.as_ref();
    let most = full.map_or(0, |full| full.rows_read).max(own.rows_read).max(1);
    let row = |name: &'static str, effort: &Effort| {
        let share = format!("--share:{:.3}", effort.rows_read as f64 / most as f64);
        html! {
            <tr>
                <th scope="row">{ name }</th>
                <td>
                    { format::number(effort.rows_read) }
                    if full.is_some() { <span class="share" style={share} /> }
                </td>
                <td>{ format::number(effort.rows_written) }</td>
                for price in &effort.prices { <td>{ priced(price) }</td> }
            </tr>
        }
    };
    html! {
        <>
            <div class="effort" tabindex="0">
                <table aria-label="Work">
                    <thead>
                        <tr>
                            <td />
                            <th scope="col">{ "Rows read" }</th>
                            <th scope="col">{ "Written" }</th>
                            for price in &own.prices { <th scope="col">{ heading(price) }</th> }
                        </tr>
                    </thead>
                    <tbody>
                        { row("This refresh", own) }
                        if let Some(full) = full { { row("A full refresh", full) } }
                    </tbody>
                </table>
            </div>
            <p class="muted small">
                { "Rows are what Snowflake is modelled to read and write. Time and credits are Lagline’s model, without idle time." }
            </p>
        </>
    }
}

fn heading(price: &Price) -> String {
    match price.data_scale {
        1 => "Modelled".into(),
        1_000_000 => "If each row were a million".into(),
        scale => format!("If each row were {}", format::number(scale)),
    }
}

/// To two significant figures at the least, as a refresh may cost a thousandth of a credit.
fn priced(&Price { duration, credits, .. }: &Price) -> String {
    let decimals = [0.1, 0.01, 0.001].iter().filter(|&&bound| credits < bound).count() + 2;
    format!("{}, {credits:.decimals$} credits", format::short_duration(duration))
}
