//! Small pieces that several panes share.

use lagline_display::{format, text};
use lagline_views::Range;
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::{AttrValue, Callback, Event, Html, TargetCast, classes, html};

use super::icon::Icon;

/// Shows "None" while `current` is not among the options.
pub fn select<T: Clone + PartialEq + 'static>(
    label: impl Into<AttrValue>,
    options: &[(T, &str)],
    current: &T,
    choose: impl Fn(T) + 'static,
) -> Html {
    let values: Vec<T> = options.iter().map(|(value, _)| value.clone()).collect();
    let chosen = values.iter().position(|value| value == current);
    let onchange = move |event: Event| {
        let select: HtmlSelectElement = event.target_unchecked_into();
        if let Some(value) = select.value().parse().ok().and_then(|index: usize| values.get(index))
        {
            choose(value.clone());
        }
    };
    // Browsers ignore `selected` on an option once it has been picked, so the keys renew them.
    let option = |(index, (_, name)): (usize, &(T, &str))| {
        let selected = Some(index) == chosen;
        html! {
            <option key={format!("{index} {selected}")} value={index.to_string()} {selected}>
                { *name }
            </option>
        }
    };
    html! {
        <select aria-label={label.into()} {onchange}>
            if chosen.is_none() { <option selected=true disabled=true>{ "None" }</option> }
            { for options.iter().enumerate().map(option) }
        </select>
    }
}

pub fn checkbox(label: &'static str, checked: bool, set: impl Fn(bool) + 'static) -> Html {
    let onchange = move |e: Event| set(e.target_unchecked_into::<HtmlInputElement>().checked());
    html! { <label class="check"><input type="checkbox" {checked} {onchange} />{ label }</label> }
}

/// Without an action it is dimmed, but keeps the focus that it may have.
pub fn icon_button(icon: Icon, label: &'static str, act: Option<impl Fn() + 'static>) -> Html {
    let disabled = act.is_none().to_string();
    let onclick = act.map(|act| Callback::from(move |_| act()));
    let repeats = matches!(icon, Icon::Back | Icon::Forward).then_some("");
    html! {
        <button
            class="quiet square"
            data-repeats={repeats}
            aria-label={label}
            title={label}
            aria-disabled={disabled}
            {onclick}
        >
            { icon.draw() }
        </button>
    }
}

/// A state as shape, word and colour.
pub fn status((icon, colour): (Icon, &'static str), word: &'static str) -> Html {
    html! { <span class={classes!("status", colour)}>{ icon.draw() }{ word }</span> }
}

/// `+2 −1`, leaving out a zero.
pub fn changes(added: u64, removed: u64) -> Html {
    html! {
        <span class="changes">
            if added > 0 { <span class="add">{ format!("+{}", format::compact(added)) }</span> }
            if removed > 0 {
                <span class="remove">{ format!("−{}", format::compact(removed)) }</span>
            }
        </span>
    }
}

pub fn underlined((before, inside, after): (&str, &str, &str)) -> Html {
    html! {
        <>{ before }if !inside.is_empty() { <mark class="underlined">{ inside }</mark> }{ after }</>
    }
}

/// The lines of a definition that a range touches, with the range underlined.
pub fn excerpt(sql: &str, range: Range) -> Html {
    let (before, inside, after) = text::excerpt(sql, range);
    html! { <pre class="sql excerpt">{ underlined((before.trim_start(), inside, after)) }</pre> }
}

/// A name that is read out in full, whatever there is room to show.
pub fn shown_as(name: &str, shown: &str) -> Html {
    html! {
        if name == shown {
            { name }
        } else {
            <span class="hidden">{ name }</span>
            <span aria-hidden="true">{ shown }</span>
        }
    }
}

pub fn empty(sentence: &str) -> Html {
    html! { <p class="empty">{ sentence }</p> }
}
