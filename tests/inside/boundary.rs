//! Whatever is written in both Rust and WGSL must be the same in both. naga says what the shaders mean.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use bytemuck::Pod;
use naga::{AddressSpace, Expression, Literal, Module, ScalarKind, StorageAccess, TypeInner};
use serde::Serialize;
use serde_json::Value;

use crate::{
    ColorMode, Instance, Scene,
    backend::{
        gpu::{abi::*, machine, page::*, stages::Stage, tables},
        grids::SizeClass,
    },
    base::device::STORAGE_BUFFERS,
    contact::{Grip, MaterialPair, PackedLaw, law},
    dynamics::{bar_contacts, body, joint, walls},
    model::{Rest, sleep, zones},
    render,
    scene::limits,
    setup,
    state::{
        readout::{self, Readout},
        stroke, survey,
    },
};

use crate::backend::totals;

fn parse(source: &str) -> Module {
    naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
}

fn constants(module: &Module) -> BTreeMap<String, f64> {
    let value = |constant: &naga::Constant| match module.global_expressions[constant.init] {
        Expression::Literal(Literal::U32(number)) => Some(number.into()),
        Expression::Literal(Literal::F32(number)) => Some(number.into()),
        _ => None,
    };
    module.constants.iter().filter_map(|(_, it)| Some((it.name.clone()?, value(it)?))).collect()
}

/// naga drops a constant that has no type. So each of those gets a copy as an `f32`, whose name begins with `of_`.
fn all_constants(source: &str) -> BTreeMap<String, f64> {
    let declared = source.lines().filter_map(|line| line.strip_prefix("const ")?.split_once(" = "));
    let floats = declared.filter(|(_, value)| value.chars().all(|it| "0123456789.e-/ ;".contains(it)));
    let copies = String::from_iter(floats.map(|(name, _)| format!("const of_{name}: f32 = {name};\n")));
    let found = constants(&parse(&format!("{source}{copies}")));
    found.into_iter().map(|(name, value)| (name.trim_start_matches("of_").into(), value)).collect()
}

fn rust_source(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { rust_source(&path) } else { fs::read_to_string(path).unwrap() }).collect()
}

#[test]
fn every_shared_constant_has_one_value() {
    macro_rules! named {
        ($($name:expr),*) => { vec![$((stringify!($name).rsplit(':').next().unwrap().trim(), $name as f64)),*] };
    }
    let model = setup::build(&Scene::built_in("incline", None).unwrap()).unwrap().model;
    let mut expected = named! {
        WORKGROUP, MOST_PAGES, CELLS_PER_THREAD, WALL_CONTACTS_SHIFT, IS_PART, GONE, HEADER_WORDS, SLOTS_PER_WALL, INDEX_MASK,
        HISTORIES_PER_WALL, COUNT_BITS, REST_SHIFT, IS_FIXED, WAKE, TOP_SPEEDS, SPANS, sleep::QUIET_STEPS, sleep::DROWSY_SHARE,
        TOUCHING, LOWER_ID, RAN_AWAY, OUT_OF_SLOTS, CROWDED, IS_CIRCLE, IS_ABSENT, BLOCKED, KICK, PLACE, LAUNCH, FORCE, COLOR,
        REMOVE, IMPACT, WALL_IMPACT, PASSAGE, LOST, totals::TOTALS, SUM_WORDS, CROSSING_WORDS, MOST_EVENTS, law::FRICTION_DAMPING,
        law::HELD_SHARE, law::LEAST_AGEING, law::LIFT_GRIP, law::LEAST_PARTING, law::LEAST_BORNE, law::GENTLE_SHARE, law::GENTLENESS_FADING, walls::COPLANAR, walls::SAME_CONTACT, walls::PARALLEL, walls::NEARLY_STILL, walls::GUARD,
        body::FRICTION_ROUNDS, body::LEAST_SLIP, readout::NO_VALUE, readout::DIRECTION_MASK, readout::SLIPPING_SHARE,
        EMITTED, ESCAPED, REMOVED, totals::BALLS, totals::MASS, totals::ROTATIONAL, totals::ELASTIC, totals::MOMENTUM, totals::MOMENT,
        totals::FLUX, totals::VIRIAL, totals::SQUARE_RADII, totals::TOUCHING_PAIRS, IS_RECAST, SET_SPIN, SET_RADIUS, SET_MASS, SET_MATERIAL, FIX, FREE, EVERY_BALL, TOUCH, BROKE, crate::model::bar::BAR_ID,
        machine::NO_MEMBER, machine::MEMBER_ROWS, machine::DRIVE_ROWS, machine::SEGMENT_ROWS, machine::BAR_ROWS, machine::CONTACT_ROWS,
        machine::JOINT_ROWS, machine::JOINT_STATE_ROWS, machine::SLOT_WORDS, joint::JOINT_SPRING, joint::JOINT_DASHPOT, joint::MOTOR_SPRING,
        joint::MOTOR_DASHPOT, joint::MENDING_TIME, joint::MOST_MENDING, joint::BOND_DASHPOT, bar_contacts::BAR_CONTACTS,
        bar_contacts::LEAST_GIVE, bar_contacts::SAME_STIFFNESS, stroke::PIN, stroke::ROD, stroke::SPRING, stroke::BOND,
        tables::SENSOR_ROWS,
        tables::SHAPE_ROWS, tables::FIELD_ROWS, law::KICK_MARGIN, survey::PEAKS, survey::RIM_SHARE, std::f64::consts::TAU
    };
    // On this side, these are other constants or the places of fields.
    expected.extend([
        ("ROW", f64::from(WORKGROUPS_PER_ROW * WORKGROUP)),
        ("UNIT", zones::NORMAL_UNIT),
        ("WORD", 2f64.powi(32)),
        ("MOST_SENSORS", limits::ZONES as f64),
        ("MATERIAL_MASK", (limits::MATERIALS - 1) as f64),
        ("PIECE_ROWS", tables::piece_rows(&model.walls.still[0], &model).len() as f64),
        ("STIRRING", Rest::Stirring as u8 as f64),
        ("CALM", Rest::Calm as u8 as f64),
        ("ASLEEP", Rest::Asleep as u8 as f64),
        ("SPEED", ColorMode::Speed as u8 as f64),
        ("SPIN", ColorMode::Spin as u8 as f64),
        ("PRESSURE", ColorMode::Pressure as u8 as f64),
    ]);

    let (rust, mut seen) = (rust_source(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")), BTreeSet::new());
    for (name, value) in Stage::ALL.into_iter().flat_map(|stage| all_constants(&stage.source().0)) {
        match expected.iter().find(|(other, _)| *other == name) {
            Some(&(_, ours)) => assert!(value == ours || value == f64::from(ours as f32), "{name}: {value} and {ours}"),
            None => assert!(!rust.contains(&format!("const {name}:")), "{name} is in Rust too, so add it to this test"),
        }
        seen.insert(name);
    }
    expected.iter().for_each(|(name, _)| assert!(seen.contains(*name), "no shader has {name}"));
}

/// For each word of a record: the field that it belongs to, and whether that holds floats. `None` is padding.
type Words = Vec<Option<(String, bool)>>;

/// Sets one word at a time, and sees which field changes.
fn words_in_rust<T: Pod + Serialize>() -> Words {
    let with_word = |word: Option<usize>| {
        let mut record = T::zeroed();
        word.into_iter().for_each(|word| bytemuck::cast_slice_mut(bytemuck::bytes_of_mut(&mut record))[word] = 1.5f32);
        let Value::Object(fields) = serde_json::to_value(record).unwrap() else { panic!() };
        fields
    };
    let changed = |word| with_word(Some(word)).into_iter().find(|(name, value)| with_word(None)[name] != *value);
    (0..size_of::<T>() / 4)
        .map(|word| changed(word).map(|(name, value)| (name, value.to_string().contains("1.5"))))
        .collect()
}

fn words_in_wgsl(module: &Module, name: &str) -> Words {
    fn is_float(module: &Module, kind: &TypeInner) -> bool {
        match *kind {
            TypeInner::Array { base, .. } => is_float(module, &module.types[base].inner),
            _ => kind.scalar_kind() == Some(ScalarKind::Float),
        }
    }
    let (_, found) = module.types.iter().find(|(_, it)| it.name.as_deref() == Some(name)).expect(name);
    let TypeInner::Struct { members, span } = &found.inner else { panic!("{name}") };
    let field_at = |byte: u32| {
        let member = members.iter().rfind(|member| member.offset <= byte)?;
        let kind = &module.types[member.ty].inner;
        (byte < member.offset + kind.size(module.to_ctx()))
            .then(|| (member.name.clone().unwrap(), is_float(module, kind)))
    };
    (0..*span).step_by(4).map(field_at).collect()
}

#[test]
fn every_shared_struct_has_one_layout() {
    macro_rules! check {
        ($source:expr => $($kind:ident),*) => {
            let module = parse($source);
            $(assert_eq!(words_in_rust::<$kind>(), words_in_wgsl(&module, stringify!($kind)), stringify!($kind));)*
        };
    }
    use {render::Ramp, render::View, render::sieve::Sifting, stroke::Stroke};
    check!(&Stage::Readouts.source().0 => Fixed, Place, Motion, Cold, SizeClass, Params, Op, PackedLaw, Readout);
    check!(&Stage::Instances.source().0 => Instance);
    check!(&Stage::Strokes.source().0 => Stroke);
    check!(&render::sieve::SOURCE.concat() => View, Ramp, Sifting);

    let step = parse(&Stage::Step.source().0);
    let (world, report) = (words_in_wgsl(&step, "World"), words_in_rust::<Report>());
    assert_eq!(world[..report.len()], report);
    let start_of = |name: &str| 4 * world.iter().position(|word| word.as_ref().is_some_and(|it| it.0 == name)).unwrap();
    assert_eq!([start_of("crossings"), start_of("tables")], [size_of::<Report>(), TABLES_AT as usize]);
    assert_eq!(words_in_wgsl(&step, "History"), law::HISTORY_NAMES.map(|name| Some((name.into(), true))));
    // Each field is given its index in WGSL, so a row that is packed in the right order counts up.
    let at =
        |kind, field: &str| words_in_wgsl(&step, kind).iter().flatten().position(|it| it.0 == field).unwrap() as f64;
    macro_rules! numbered {
        ($kind:ident: $($field:ident),* $(; $other:ident: $value:expr)?) => { &$kind { $($field: at(stringify!($kind), stringify!($field)),)* $($other: $value)? } };
    }
    let pair = tables::pair_row(
        numbered!(MaterialPair: damping_ratio, friction, rolling_friction, restitution, modulus, tangential_ratio, cohesion, kick; collide: true),
    );
    let grip = tables::grip_row(numbered!(Grip: friction, rolling_friction, spin_friction, resistance));
    assert_eq!([pair, grip], [[0.0, 1.0, 2.0, 3.0].map(bits); 2]);
    assert!(render::pipelines::SOURCE.contains(&format!("edges: array<vec4<f32>, {}>", render::floor::EDGES)));
}

#[test]
fn every_stage_binds_what_it_declares_within_the_default_limit() {
    let model = setup::build(&Scene::built_in("kick", None).unwrap()).unwrap().model;
    for stage in Stage::ALL {
        let (module, [reads, writes]) = (parse(&stage.source().0), stage.bindings());
        // A stage that sees one bank only need not say which.
        let plain = |name: String| name.to_lowercase().replace("new", "").replace("old_", "").replace('_', "");
        let bound = [(reads, false), (writes, true)]
            .map(|(all, writes)| all.iter().map(move |it| (plain(format!("{it:?}")), writes)));
        let declared = module.global_variables.iter().filter_map(|(_, it)| match (&it.binding, it.space) {
            (Some(at), AddressSpace::Storage { access }) if at.group == 1 => {
                Some((at.binding, (plain(it.name.clone()?), access.contains(StorageAccess::STORE))))
            }
            _ => None,
        });
        assert_eq!(BTreeMap::from_iter(declared), (0..).zip(bound.into_iter().flatten()).collect(), "{stage:?}");
        // With the world buffer, which every stage has. The link stage needs the spare one to carry the histories too, and a step for the loads on a machine.
        assert!(
            reads.len() + writes.len() + usize::from(!matches!(stage, Stage::Link | Stage::Step))
                < STORAGE_BUFFERS as usize,
            "{stage:?}"
        );
        let overrides = BTreeSet::from_iter(module.overrides.iter().filter_map(|(_, it)| it.name.as_deref()));
        assert_eq!(overrides, tables::constants(&model).map(|(name, _)| name).into(), "{stage:?}");
    }
    assert_eq!(STORAGE_BUFFERS, wgpu::Limits::default().max_storage_buffers_per_shader_stage);
}
