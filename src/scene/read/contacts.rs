//! Reads `[contacts]`.

use glam::DVec2;

use crate::Result;
use crate::scene::field::Field;
use crate::scene::{ListedContact, ListedContacts};

pub fn contacts(field: Field) -> Result<ListedContacts> {
    let table = field.table("frequency rows")?;
    let wanted = "a list of rows, each [x, y, direction, stiffness, slide, roll, relaxed]";
    let row = |row: Field| match row.list(wanted)?[..] {
        [x, y, direction, stiffness, slide, roll, relaxed] => Ok(ListedContact {
            center: DVec2::new(x.number()?, y.number()?),
            direction: direction.number()?,
            stiffness: stiffness.within(1e-30..=1e36)?,
            history: [slide.number()?, roll.number()?, relaxed.number()?],
        }),
        _ => Err(row.expected(wanted)),
    };
    Ok(ListedContacts {
        frequency: table.maybe("frequency", |field| field.within(1e-6..=1e13))?,
        rows: table.need("rows")?.list(wanted)?.into_iter().map(row).collect::<Result<_>>()?,
    })
}
