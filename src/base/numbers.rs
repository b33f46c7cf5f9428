//! Numbers as people type and read them.

/// Reads `250000`, `250k` or `1.5M`.
pub fn count(text: &str, most: u64) -> Result<u64, String> {
    let text = text.trim();
    if text.len() > 1 && text.starts_with('0') && !text.starts_with("0.") {
        return Err("a comma separates counts, so write a thousand as 1000 or 1k".into());
    }
    // As an exponent, the suffix is read exactly: 1.1 × 1e6 in floating point is no whole number.
    let spelled = match (text.strip_suffix(['k', 'K']), text.strip_suffix(['M', 'm'])) {
        (Some(number), _) => format!("{number}e3"),
        (_, Some(number)) => format!("{number}e6"),
        _ => text.into(),
    };
    match spelled.parse::<f64>() {
        Ok(number) if number > most as f64 => Err(format!("the limit is {most}")),
        Ok(number) if number >= 0.0 && number.fract() == 0.0 => Ok(number as u64),
        _ => Err("expected a whole number such as 250000, 250k or 1.5M".into()),
    }
}

/// A number to four significant digits.
pub fn brief(value: f64) -> String {
    rounded(value, 4)
}

pub fn rounded(value: f64, digits: usize) -> String {
    let after_first = digits - 1;
    match value.abs() {
        0.0 => "0".into(),
        size if (1e-3..1e6).contains(&size) => {
            format!("{value:.*}", (after_first as f64 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{value:.after_first$e}"),
    }
}

/// A count with a comma before each three digits.
pub fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// Sorts values by their cells, and keeps their order within each. Returns where each cell's values begin and the last one's end, and
/// the values.
pub fn counting_sort(entries: &[(u32, u32)], cells: u32) -> (Vec<u32>, Vec<u32>) {
    // Each cell first holds the end of its list, which is then filled from the back.
    let (mut starts, mut values) = (vec![0; cells as usize + 1], vec![0; entries.len()]);
    entries.iter().for_each(|&(cell, _)| starts[cell as usize] += 1);
    (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
    for &(cell, value) in entries.iter().rev() {
        starts[cell as usize] -= 1;
        values[starts[cell as usize] as usize] = value;
    }
    (starts, values)
}
