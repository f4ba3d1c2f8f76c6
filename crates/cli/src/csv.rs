//! Prints a result as CSV, a row at a time.

use std::io::{self, Write};

use lagline_views::{Cell, Column, csv};

pub fn write(out: &mut impl Write, columns: &[Column], rows: &[Vec<Cell>]) -> io::Result<()> {
    let mut line = String::new();
    csv::write_header(&mut line, columns);
    out.write_all(line.as_bytes())?;
    rows.iter().try_for_each(|row| {
        line.clear();
        csv::write_row(&mut line, row);
        out.write_all(line.as_bytes())
    })
}
