//! The fields of the workshop's panel. An empty one shows its default, faintly.

use egui::{ComboBox, Id, TextEdit, Ui, vec2};
use trundle::internal::{Material, Node};
use trundle::{Result, Scene};

use crate::bad_input;
use crate::painter::theme;
use crate::viewer::workshop::keys::{IntoNode, Keys};
use crate::viewer::workshop::properties::{Form, Property, Subject};
use crate::viewer::workshop::{draft::Draft, reshape::significant};

const LABEL_WIDTH: f32 = 108.0;
const FIELD_WIDTH: f32 = 146.0;
const SWATCHES: [&str; 8] = ["#d9412b", "#e69f00", "#f0e442", "#009e73", "#56b4e9", "#cc79a7", "#c89455", "#e8e8e8"];
/// A list that is longer than this many letters is not shown, since laying it out would slow each frame.
const LONGEST_LIST: usize = 4000;

/// The field that has the cursor, and its text so far.
#[derive(Default)]
pub struct Typing(Option<(Id, String)>);

/// A key's new value, or `None` for its default.
type Entered = Option<Result<Option<Node>>>;

/// A comma will do for the decimal point.
fn number(text: &str, label: &str) -> Result<f64> {
    let number = text.replace(',', ".").replace([' ', '_'], "").parse().ok().filter(|it: &f64| it.is_finite());
    let is_ambiguous =
        text.split_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && !whole.trim_matches(['-', '0']).is_empty());
    match number {
        _ if is_ambiguous => Err(bad_input(format!(
            "{label}: the comma in {text:?} could mean two things; leave it out, or use a point"
        ))),
        Some(number) => Ok(number),
        None => Err(bad_input(format!("{label}: expected a number, not {text:?}"))),
    }
}

fn shown(value: f64) -> String {
    significant(value, 7).into_node().inline()
}

/// What a material's key comes to when it is left out.
fn inherited(material: &Material, key: &str, meter: f64) -> String {
    let [red, green, blue] = material.color;
    shown(match key {
        "color" => return format!("#{red:02x}{green:02x}{blue:02x}"),
        "inertia" => return ["sphere", "disc", "shell", "hoop"][usize::from(material.form())].into(),
        "density" => material.density * meter.powi(3),
        "restitution" => material.restitution,
        "friction" => material.friction,
        "rolling_friction" => material.rolling_friction,
        "spin_friction" => material.spin_friction,
        "drag_coefficient" => material.drag_coefficient,
        "surface_energy" => material.surface_energy,
        "youngs_modulus" => material.youngs_modulus * meter,
        _ => material.poisson_ratio,
    })
}

impl Typing {
    /// Returns the draft that a new value makes.
    pub fn show(&mut self, ui: &mut Ui, subject: &Subject, draft: &Draft, scene: &Scene) -> Option<Result<Draft>> {
        let material =
            scene.materials().iter().find(|it| matches!(subject, Subject::Material(name) if *name == it.name));
        let mut changed = None;
        for (path, label, form, default) in subject.properties(draft) {
            let default = match material {
                Some(material) => inherited(material, path, scene.units_per_meter()),
                None if path == "length" => subject.span(draft).map_or(default.into(), shown),
                None => default.into(),
            };
            let old = subject.table(draft).and_then(|table| table.at(path));
            let row = |ui: &mut Ui| {
                let width = ui.label(label).rect.width();
                ui.add_space(LABEL_WIDTH - width);
                self.field(ui, Id::unique((subject, path)), (path, label, form, ""), old, &default, scene)
            };
            let Some(value) = ui.horizontal(row).inner else { continue };
            changed = Some(value.and_then(|value| {
                let mut draft = subject.set(draft, path, value.clone())?;
                // Naming a material that the scene lacks makes it.
                let name = value.as_ref().and_then(|it| it.text("")).filter(|_| form == Form::Material);
                name.filter(|name| scene.materials().iter().all(|it| it.name != *name))
                    .map(|it| draft.material_mut(it));
                Ok(draft)
            }));
        }
        changed
    }

    /// Returns the text once the cursor has left it, if it has been changed.
    fn text(&mut self, ui: &mut Ui, id: Id, [old, hint]: [&str; 2], (width, is_long): (f32, bool)) -> Option<String> {
        let mut text = self.0.take_if(|(typed_in, _)| *typed_in == id).map_or(old.into(), |(_, text)| text);
        let edit = if is_long {
            TextEdit::multiline(&mut text).desired_rows(1).return_key(None)
        } else {
            TextEdit::singleline(&mut text)
        };
        let mut output = edit.id(id).hint_text(hint).desired_width(width).show(ui);
        let (field, is_pressed) = (&output.response, |key| ui.input(|input| input.key_pressed(key)));
        if field.gained_focus() && !is_long {
            let ends = [0, text.chars().count()].map(egui::text::CCursor::new);
            output.state.cursor.set_char_range(Some(egui::text::CCursorRange::two(ends[0], ends[1])));
            output.state.store(ui.ctx(), id);
        }
        let is_entered = field.has_focus() && is_pressed(egui::Key::Enter);
        if is_entered {
            field.surrender_focus();
        } else if field.has_focus() {
            self.0 = Some((id, text));
            return None;
        }
        Some(text.trim().to_owned()).filter(|text| text != old && !is_pressed(egui::Key::Escape))
    }

    fn field(
        &mut self,
        ui: &mut Ui,
        id: Id,
        (_, label, form, _): Property,
        old: Option<&Node>,
        default: &str,
        scene: &Scene,
    ) -> Entered {
        let scale = if matches!(form, Form::Angle | Form::Limits) { 1f64.to_degrees() } else { 1.0 };
        let (single, text) = (old.and_then(|it| it.number("")), old.and_then(|it| it.text("")));
        let pair = old.and_then(|it| it.point("")).map(|it| it.to_array());
        let pair = pair.or(single.map(|it| if form == Form::Range { [it; 2] } else { [0.0, it] }));
        let mut line = |ui: &mut Ui, old: &str, width, read: &dyn Fn(&str) -> Result<Node>| {
            let typed = self.text(ui, id, [old, default], width)?;
            Some((!typed.is_empty()).then(|| read(&typed)).transpose())
        };
        match form {
            Form::Flag => {
                let mut is_set = old.is_some_and(|it| it.is_true(""));
                ui.checkbox(&mut is_set, "").changed().then(|| Ok(is_set.then(|| true.into_node())))
            }
            Form::Number | Form::Angle if single.is_some() || old.is_none() => {
                let read = |text: &str| Ok((number(text, label)? / scale).into_node());
                line(ui, &single.map(|it| shown(it * scale)).unwrap_or_default(), (FIELD_WIDTH, false), &read)
            }
            Form::Pair | Form::Range | Form::Limits => self.two(ui, id, (label, form, default), pair, scale),
            Form::Text => line(ui, text.unwrap_or_default(), (FIELD_WIDTH, false), &|text| Ok(text.into_node())),
            Form::Color => {
                let typed =
                    line(ui, text.unwrap_or_default(), (FIELD_WIDTH - 31.0, false), &|text| Ok(text.into_node()));
                swatches(ui, text.unwrap_or(default)).map(|color| Ok(Some(color.into_node()))).or(typed)
            }
            Form::Choice(choices) => choose(ui, id, old, default, choices.iter().map(|it| (*it, it.to_string()))),
            Form::Material => {
                let names = || scene.materials().iter().map(|it| it.name.as_str());
                let new = (1..).map(|number| format!("material {number}")).find(|new| names().all(|it| it != new));
                let choices = names().map(|name| (name, name.into())).chain(new.map(|name| ("a new one", name)));
                choose(ui, id, old, default, choices)
            }
            _ => match old.map(Node::inline).unwrap_or_default() {
                list if list.len() > LONGEST_LIST => ui.weak("too long to show").clicked().then_some(None)?,
                list => line(ui, &list, (FIELD_WIDTH, true), &|text| {
                    let mut parsed = Node::parse(&format!("value = {text}"), label)?;
                    parsed.take("value").ok_or_else(|| bad_input(format!("{label}: expected a value")))
                }),
            },
        }
    }

    /// A field that is emptied gives both their default.
    fn two(
        &mut self,
        ui: &mut Ui,
        id: Id,
        (label, form, default): (&str, Form, &str),
        old: Option<[f64; 2]>,
        scale: f64,
    ) -> Entered {
        let hints = default.split_once(", ").map_or([default; 2], <[&str; 2]>::from);
        let texts = [0, 1].map(|at| old.map(|old| shown(old[at] * scale)).unwrap_or_default());
        let typed =
            [0, 1].map(|at| self.text(ui, id.with(at), [&texts[at], hints[at]], (0.5 * (FIELD_WIDTH - 5.0), false)));
        let (at, text) = typed.into_iter().enumerate().find_map(|(at, text)| Some((at, text?)))?;
        let read = || {
            let (mut pair, value) =
                (old.unwrap_or(hints.map(|it| it.parse().unwrap_or_default())), number(&text, label)? / scale);
            // The ends of a range push each other along, and one size stays one size until its second end is typed.
            let is_one =
                form == Form::Range && if at == 0 { pair[0] == pair[1] || value >= pair[1] } else { value <= pair[0] };
            pair[at] = value;
            Ok(if is_one { value.into_node() } else { pair.to_vec().into_node() })
        };
        Some((!text.is_empty()).then(read).transpose())
    }
}

/// Each choice has its text and its value.
fn choose<'a>(
    ui: &mut Ui,
    id: Id,
    old: Option<&Node>,
    default: &str,
    choices: impl Iterator<Item = (&'a str, String)>,
) -> Entered {
    let (current, mut chosen) = (old.map(|it| it.text("").map_or_else(|| it.inline(), String::from)), None);
    let list = ComboBox::from_id_salt(id).width(FIELD_WIDTH).selected_text(current.as_deref().unwrap_or(default));
    list.truncate().height(400.0).show_ui(ui, |ui| {
        if current.is_some() && ui.selectable_label(false, "(the default)").clicked() {
            chosen = Some(Ok(None));
        }
        for (text, value) in choices {
            if ui.selectable_label(current.as_ref() == Some(&value), text).clicked() {
                chosen = Some(Ok(Some(value.as_str().into_node())));
            }
        }
    });
    chosen
}

fn swatches(ui: &mut Ui, current: &str) -> Option<&'static str> {
    let swatch = |color: &str| {
        egui::Button::new("").fill(egui::Color32::from_hex(color).unwrap_or(theme::FAINT)).min_size(vec2(26.0, 18.0))
    };
    let pick =
        |ui: &mut Ui| ui.horizontal(|ui| SWATCHES.into_iter().filter(|it| ui.add(swatch(it)).clicked()).last()).inner;
    egui::Popup::menu(&ui.add(swatch(current))).show(pick)?.inner
}
