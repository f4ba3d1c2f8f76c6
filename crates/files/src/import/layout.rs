//! Finds the table among a delimited file's rows: its header, and what around it is not data.

use lagline_value::Value;

use super::{
    Line, Result, Sheet, Source,
    column::{is_placeholder, is_typed, trimmed},
    identifier,
    inquiry::{HEADER, Inquiry, SHORT_ROWS, TOTALS, UNITS},
    lines, quoted, refusal,
};

/// How many rows are looked at to find the header.
const SAMPLE: usize = 100;
const TOTAL_WORDS: [&str; 8] =
    ["TOTAL", "TOTALS", "GRAND_TOTAL", "SUM", "SUMME", "GESAMT", "TOTALE", "TOTAAL"];
/// A first row of text with one of these among its words names columns.
const HEADING_WORDS: &str = "A ACCOUNT ADDRESS AGE AMOUNT AUTHOR CATEGORY CITY CODE COL COLOR \
    COLUMN COMMENT COMPANY COUNT COUNTRY CURRENCY CUSTOMER DATE DEPARTMENT DESCRIPTION EMAIL \
    FIELD FIRSTNAME ID ITEM K KEY KIND LABEL LANGUAGE LASTNAME LOCATION MESSAGE N NAME NOTE NOTES \
    NUMBER PHONE PRICE PRODUCT QUANTITY REGION ROLE SKU STATE STATUS SURNAME TAG TAGS TEXT TIME \
    TITLE TYPE URL USER USERNAME VALUE WORD";

pub(super) fn find_table(
    (all, source): (Vec<Line>, Source),
    inquiry: &mut Inquiry,
) -> Result<Sheet> {
    let (mut rows, empty): (Vec<_>, Vec<_>) = all.into_iter().partition(|row| filled(row) > 0);
    if rows.is_empty() {
        return Err(refusal(None, "The file holds no values."));
    }
    let above: Vec<_> = rows.drain(..first_row(&rows, &empty)).collect();
    if let Some(title) = above.first() {
        let (place, title) = (place(&above), quoted(&joined(title)));
        inquiry.note(format!("Skipped {place}, above the table: {title}."));
    }
    let (start, end) = (rows[0].number, rows[rows.len() - 1].number);
    let is_within = |row: &Line| row.number > start && (row.number < end || row.cells.len() > 1);
    let empty: Vec<_> = empty.into_iter().filter(is_within).collect();
    note_skipped(&empty, "empty", inquiry);

    let header = has_header(&rows, inquiry).then(|| rows.remove(0));
    let mut headings: Vec<String> = match &header {
        Some(header) => texts(header).map(String::from).collect(),
        None => vec![String::new(); usual_width(&rows)],
    };
    if let Some(header) = &header {
        skip_furniture(header, &mut rows, inquiry);
    }
    skip_totals(&mut rows, inquiry);
    drop_empty_columns(&mut headings, &mut rows, inquiry)?;
    Ok(Sheet { headings, rows, source })
}

fn texts(row: &Line) -> impl Iterator<Item = &str> + Clone {
    (0..row.cells.len()).map(|at| text(row, at))
}

fn text(row: &Line, at: usize) -> &str {
    if let Value::Str(text) = row.cell(at) { trimmed(text) } else { "" }
}

fn filled(row: &Line) -> usize {
    texts(row).filter(|text| !text.is_empty()).count()
}

fn joined(row: &Line) -> String {
    texts(row).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ")
}

fn place(rows: &[Line]) -> String {
    lines(&rows.iter().map(|row| row.number).collect::<Vec<_>>())
}

fn note_skipped(rows: &[Line], why: &str, inquiry: &mut Inquiry) {
    if !rows.is_empty() {
        inquiry.note(format!("Skipped {}: {why}.", place(rows)));
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && !is_placeholder(text) && !is_typed(text)
}

/// Whether a column holds mostly numbers, dates or booleans.
fn holds_typed(rows: &[Line], at: usize) -> bool {
    let values = rows.iter().take(SAMPLE).map(|row| text(row, at));
    values.clone().filter(|text| is_typed(text)).count()
        > values.filter(|text| is_word(text)).count()
}

fn has_word_over_typed(row: &Line, below: &[Line]) -> bool {
    texts(row).enumerate().any(|(at, text)| is_word(text) && holds_typed(below, at))
}

/// The commonest number of fields, of those rows that have several.
fn usual_width(rows: &[Line]) -> usize {
    let widths = || rows.iter().take(SAMPLE).map(|row| row.cells.len()).filter(|&width| width > 1);
    widths().max_by_key(|&width| (widths().filter(|&w| w == width).count(), width)).unwrap_or(1)
}

/// The index of the header, or else of the first row of data.
fn first_row(rows: &[Line], empty: &[Line]) -> usize {
    if let Some(header) = header_after_gap(rows, empty) {
        return header;
    }
    let (sample, width) = (&rows[..rows.len().min(SAMPLE)], usual_width(rows));
    let usual = sample.iter().filter(|row| row.cells.len() <= width);
    let full = usual.map(filled).max().unwrap_or(1);
    let is_comment = |row: &Line| text(row, 0).starts_with("# ") && row.cells.len() != width;
    let is_sparse = |row: &Line| filled(row) * 2 <= full || is_comment(row);
    let first_dense = sample.iter().position(|row| !is_sparse(row)).unwrap_or(0);

    // A fuller row of words may follow details of the export, or the names of groups of columns.
    let fuller = sample.iter().position(|row| filled(row) >= full && !is_comment(row));
    let is_header = |&at: &usize| {
        let is_gap = |gap: &Line| (rows[first_dense].number..rows[at].number).contains(&gap.number);
        let is_all_words = texts(&rows[at]).all(|text| text.is_empty() || is_word(text));
        let is_set_apart = empty.iter().any(is_gap) && rows[first_dense].cells.len() < width;
        is_all_words && (is_set_apart || has_word_over_typed(&rows[at], &rows[at + 1..]))
    };
    let start = fuller.filter(is_header).unwrap_or(first_dense);
    // Rows as wide as the table, straight above data, are the table's own however empty they are.
    let is_own = |row: &Line| row.cells.len() == width && texts(row).any(is_typed);
    match (rows[..start].iter().position(is_own), texts(&rows[start]).any(is_typed)) {
        (own, true) => {
            let header = own.unwrap_or(start).checked_sub(1);
            header.filter(|&at| rows[at].cells.len() == width).or(own).unwrap_or(start)
        }
        _ => start,
    }
}

/// What stands above an empty row is no part of the table, however wide it is, if the table's first
/// column is numbers or dates and it has only words there.
fn header_after_gap(rows: &[Line], empty: &[Line]) -> Option<usize> {
    let gap = empty.iter().find(|gap| gap.number > rows[0].number)?;
    let at = rows.iter().take(SAMPLE).position(|row| row.number > gap.number)?;
    let is_heading = |text: &str| text.is_empty() || is_word(text);
    let is_apart = rows[..=at].iter().all(|row| is_word(text(row, 0)))
        && texts(&rows[at]).all(is_heading)
        && filled(&rows[at]) >= usual_width(&rows[at..])
        && holds_typed(&rows[at + 1..], 0);
    is_apart.then_some(at)
}

fn has_header(rows: &[Line], inquiry: &mut Inquiry) -> bool {
    let (first, below) = (&rows[0], &rows[1..]);
    let names_a_column = |text: &str| {
        let is_heading_word = |word| HEADING_WORDS.split_whitespace().any(|known| known == word);
        let name = identifier(text);
        let is_short = name.split('_').count() <= 3 && !text.contains(['@', '/']);
        is_short && name.split('_').next_back().is_some_and(is_heading_word)
    };
    let is_lower_case = |text: &str| text.chars().all(|c| c.is_lowercase() || "_ ".contains(c));
    let stands_out = |(at, heading): (usize, &str)| {
        let mut values = below.iter().take(SAMPLE).map(|row| text(row, at));
        let differs = values.clone().all(|value| value.is_empty() || !is_lower_case(value));
        !heading.is_empty()
            && ((is_lower_case(heading) && differs && values.any(|value| !value.is_empty()))
                || (names_a_column(heading) && values.all(|value| value != heading)))
    };
    let is_evident = has_word_over_typed(first, below)
        || (!texts(first).any(is_typed)
            && (below.is_empty() || texts(first).enumerate().any(stands_out)));
    if is_evident {
        return inquiry.detect(&HEADER, "yes") == "yes";
    }
    let question = format!("{} could be the columns' names, or data.", quoted(&joined(first)));
    inquiry.ask(&HEADER, &[], Some(first.number), question) == Some("yes")
}

/// Skips a rule or a row of units under the header, and the header wherever it comes again.
fn skip_furniture(header: &Line, rows: &mut Vec<Line>, inquiry: &mut Inquiry) {
    if let Some((first, below)) = rows.split_first() {
        let is_rule = texts(first).all(|text| text.chars().all(|c| "-=:+".contains(c)));
        let is_set_off =
            |text: &str| text.starts_with(['(', '[']) || !text.contains(char::is_alphanumeric);
        let is_unit = |text: &str| is_word(text) && (is_set_off(text) || text.chars().count() <= 4);
        let may_be_units = header.cells.len() > 1
            && texts(first)
                .enumerate()
                .all(|(at, text)| text.is_empty() || (is_unit(text) && holds_typed(below, at)));
        let (line, text) = (first.number, quoted(&joined(first)));
        let what = if is_rule && text.contains("--") {
            Some("a rule")
        } else if !may_be_units {
            None
        } else if texts(first).all(is_set_off) {
            (inquiry.detect(&UNITS, "skip") == "skip").then_some("units")
        } else {
            let question = format!("{text} could be the columns' units, or data.");
            (inquiry.ask(&UNITS, &[], Some(line), question) != Some("keep")).then_some("units")
        };
        if let Some(what) = what {
            inquiry.note(format!("Skipped line {line}, {what} under the header: {text}."));
            rows.remove(0);
        }
    }
    // In a lone column of text, the heading could as well be a value.
    if filled(header) > 1 || has_word_over_typed(header, rows) {
        let repeats: Vec<_> = rows.extract_if(.., |row| texts(row).eq(texts(header))).collect();
        note_skipped(&repeats, "the header again", inquiry);
    }
}

fn skip_totals(rows: &mut Vec<Line>, inquiry: &mut Inquiry) {
    let [_, .., last] = &rows[..] else { return };
    let label = texts(last).find(|text| !text.is_empty()).unwrap_or_default();
    if TOTAL_WORDS.contains(&&*identifier(label)) && texts(last).any(is_typed) {
        let question = format!("{} looks like a row of totals.", quoted(&joined(last)));
        if inquiry.ask(&TOTALS, &[], Some(last.number), question) != Some("keep") {
            note_skipped(&rows.split_off(rows.len() - 1), "totals", inquiry);
        }
    }
}

/// Also settles the rows that have more or fewer fields than there are columns.
fn drop_empty_columns(
    headings: &mut Vec<String>,
    rows: &mut Vec<Line>,
    inquiry: &mut Inquiry,
) -> Result<()> {
    let mut is_used: Vec<_> = headings.iter().map(|heading| !heading.is_empty()).collect();
    for row in rows.iter() {
        for (at, text) in texts(row).enumerate().filter(|(_, text)| !text.is_empty()) {
            *is_used.get_mut(at).ok_or_else(|| too_wide(row, headings.len(), text))? = true;
        }
    }
    let needed = is_used.iter().rposition(|&used| used).map_or(0, |last| last + 1);
    let is_short = |row: &Line| row.cells.len() < needed;
    if let Some(first) = rows.iter().find(|row| is_short(row)) {
        let (text, has) = (quoted(&joined(first)), first.cells.len());
        let question = format!("{text} has only {has} of the {needed} fields.");
        let short: Vec<_> = rows.iter().filter(|row| is_short(row)).map(|row| row.number).collect();
        match inquiry.ask(&SHORT_ROWS, &[], Some(first.number), question) {
            Some("skip") => {
                rows.retain(|row| !is_short(row));
                inquiry.note(format!("Skipped {}: too few fields.", lines(&short)));
            }
            Some(_) => inquiry.note(format!("Filled {} with NULL.", lines(&short))),
            None => {}
        }
    }
    let unused =
        (1..).zip(&is_used).filter(|(_, used)| !**used).map(|(n, _): (u32, _)| n.to_string());
    let unused: Vec<_> = unused.collect();
    if !unused.is_empty() {
        let which = if unused.len() > 5 {
            unused.len().to_string() + " fields"
        } else {
            format!("field {}", unused.join(", "))
        };
        inquiry.note(format!("Skipped {which} of each row: no name and no values."));
        keep_used(headings, &is_used);
        rows.iter_mut().for_each(|row| keep_used(&mut row.cells, &is_used));
    }
    Ok(())
}

fn keep_used<T>(items: &mut Vec<T>, is_used: &[bool]) {
    let mut is_used = is_used.iter();
    items.retain(|_| is_used.next() == Some(&true));
}

fn too_wide(row: &Line, columns: usize, extra: &str) -> crate::Fault {
    let message = format!(
        "The row has {} fields and the table {columns}, which leaves {} over. A value that holds \
         the delimiter must be in double quotes.",
        row.cells.len(),
        quoted(extra)
    );
    refusal(Some(row.number), message)
}
