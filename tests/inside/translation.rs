//! No software adapter runs Metal or Direct3D. So these tests translate every shader as wgpu would for those,
//! look through the MSL for casts that Metal refuses, and give the HLSL to a real compiler, glslang.

use std::{collections::BTreeSet, io::Write, process::Command};

use naga::{
    Module, ShaderStage,
    back::{PipelineConstants, hlsl, msl, pipeline_constants::process_overrides},
    valid::{ValidationFlags, Validator},
};

use crate::backend::gpu::{stages::Stage, tables};
use crate::{Scene, contact::HISTORY_WORDS, render, scene::built_in, setup};

/// The values of a shader's overrides, by name.
type Variant = Vec<(String, u32)>;

/// Everything off and everything on, and each of those with one override the other way.
fn variants_of(module: &Module) -> Vec<Variant> {
    let names = Vec::from_iter(module.overrides.iter().map(|(_, it)| it.name.clone().unwrap()));
    let variant = |is_on: bool, odd: usize| {
        let value = |(index, name): (usize, &String)| {
            let [off, on] = match name.as_str() {
                "MOTION_ROWS" => [1, 2],
                "COLD_ROWS" => [1, 3],
                "HISTORY_WORDS" => [HISTORY_WORDS as u32; 2],
                "SINKS" | "SENSORS" => [0, 64],
                _ => [0, 1],
            };
            (name.clone(), if is_on != (index == odd) { on } else { off })
        };
        names.iter().enumerate().map(value).collect()
    };
    (0..=names.len()).flat_map(|odd| [variant(false, odd), variant(true, odd)]).collect()
}

fn variants_of_built_in_scenes() -> BTreeSet<Variant> {
    let of_scene = |scene: &built_in::BuiltIn| {
        let model = setup::build(&Scene::built_in(scene.name, Some(scene.balls.min(50))).unwrap()).unwrap().model;
        tables::constants(&model).map(|(name, value)| (name.into(), value)).into()
    };
    built_in::ALL.iter().map(of_scene).collect()
}

/// The distinct translations of one entry point, each as MSL, as HLSL and as that's name for the entry point.
fn translations(source: &str, entry_point: (ShaderStage, &str), more: &BTreeSet<Variant>) -> BTreeSet<[String; 3]> {
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Default::default()).validate(&module);
    let info = info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    // Overrides that the entry point does not use would only repeat the work.
    let mut used = module.clone();
    used.entry_points.retain(|it| it.name == entry_point.1);
    naga::compact::compact(&mut used, naga::compact::KeepUnused::No);
    let is_used = |name: &String| used.overrides.iter().any(|(_, it)| it.name.as_ref() == Some(name));
    let variants = variants_of(&module).into_iter().chain(more.iter().cloned());
    let variants =
        BTreeSet::from_iter(variants.map(|it| Vec::from_iter(it.into_iter().filter(|(name, _)| is_used(name)))));

    let translate = |variant: Variant| {
        let constants = PipelineConstants::from_iter(variant.into_iter().map(|(name, value)| (name, value.into())));
        let (module, info) = process_overrides(&module, &info, Some(entry_point), &constants).unwrap();
        let options = msl::Options { lang_version: (2, 0), ..Default::default() };
        let (metal, translated) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(matches!(translated.entry_point_names[..], [Ok(_)]), "{:?}", translated.entry_point_names);

        let (mut direct3d, options, pipeline) = (String::new(), Default::default(), Default::default());
        let mut written = hlsl::Writer::new(&mut direct3d, &options, &pipeline).write(&module, &info, None).unwrap();
        [metal, direct3d, written.entry_point_names.remove(0).unwrap()]
    };
    variants.into_iter().map(translate).collect()
}

/// Metal's `as_type` needs equal sizes. A packed vector of three has 12 bytes, and any other has 16.
fn casts_of_packed_vectors(metal: &str) -> Vec<&str> {
    let declarations = metal.lines().filter_map(|line| line.trim().strip_prefix("metal::packed_")?.strip_suffix(';'));
    let members = Vec::from_iter(declarations.filter_map(|it| Some(format!(".{}", it.split_once(' ')?.1))));
    let argument = |(at, _): (usize, &str)| {
        let rest = &metal[at + metal[at..].find('(')? + 1..];
        let mut depth = 1;
        let end = rest.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        })?;
        Some(rest[..end].trim_end_matches(')'))
    };
    let arguments = metal.match_indices("as_type<").filter_map(argument);
    arguments.filter(|argument| members.iter().any(|member| argument.ends_with(member))).collect()
}

/// Drops the two kinds of starting value that naga writes for every program and that glslang cannot take:
/// 0 cast to an array, and a call that sets a constant.
fn for_glslang(direct3d: &str) -> String {
    let line = |line: &str| match line.split_once(" = ") {
        Some((array, value)) if value.ends_with("])0;") => format!("{array};\n"),
        Some((constant, value)) if line.starts_with("static const") && value.starts_with("Construct") => {
            format!("{};\n", constant.replace("const ", ""))
        }
        _ => format!("{line}\n"),
    };
    direct3d.lines().map(line).collect()
}

/// Returns glslang's complaint, if it has one.
fn compile_hlsl(direct3d: &str, stage: ShaderStage, entry_point: &str) -> Option<String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(for_glslang(direct3d).as_bytes()).unwrap();
    let stage = match stage {
        ShaderStage::Vertex => "vert",
        ShaderStage::Fragment => "frag",
        _ => "comp",
    };
    let spirv = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new("glslangValidator");
    command.args(["-D", "-V", "-Od", "-S", stage, "-e", entry_point, "-o"]).args([spirv.path(), file.path()]);
    let output = command.output().expect("glslangValidator must be installed (Debian: glslang-tools)");
    let said = String::from_utf8_lossy(&output.stdout);
    (!output.status.success() || said.contains("not found")).then(|| format!("{}: {said}", output.status))
}

fn check(source: &str, entry_point: (ShaderStage, &str), more: &BTreeSet<Variant>) {
    for [metal, direct3d, name] in translations(source, entry_point, more) {
        assert_eq!(casts_of_packed_vectors(&metal), [""; 0], "in {entry_point:?}");
        if let Some(complaint) = compile_hlsl(&direct3d, entry_point.0, &name) {
            let numbered = direct3d.lines().zip(1..).filter(|(_, at)| complaint.contains(&format!(":{at}:")));
            let lines = String::from_iter(numbered.map(|(line, at)| format!("{at}: {line}\n")));
            panic!("in {entry_point:?}: {complaint}{lines}");
        }
    }
}

#[test]
fn every_stage_translates_to_msl_and_hlsl() {
    use rayon::prelude::*;
    let of_scenes = variants_of_built_in_scenes();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let sources = Stage::ALL.map(Stage::source).into_par_iter().with_max_len(1);
    pool.install(|| sources.for_each(|(source, name)| check(&source, (ShaderStage::Compute, name), &of_scenes)));
}

#[test]
fn the_shaders_that_draw_and_copy_translate_too() {
    let of_program = [include_str!("../../shaders/query/copy.wgsl"), include_str!("../../shaders/draw/surround.wgsl")];
    for source in [&render::sieve::SOURCE.concat(), of_program[0], of_program[1]] {
        for entry_point in naga::front::wgsl::parse_str(source).unwrap().entry_points {
            check(source, (entry_point.stage, &entry_point.name), &BTreeSet::new());
        }
    }
}

#[test]
fn the_checks_notice_a_bad_cast_and_bad_hlsl() {
    let source = "struct Body { rates: vec3<f32>, angle: u32 }
        @group(0) @binding(0) var<storage, read_write> rows: array<vec4<u32>>;
        fn store(body: Body) { rows[0] = vec4(bitcast<vec3<u32>>(body.rates), body.angle); }
        @compute @workgroup_size(1) fn main() { store(Body()); }";
    let [metal, direct3d, name] =
        translations(source, (ShaderStage::Compute, "main"), &BTreeSet::new()).pop_first().unwrap();
    assert_eq!(casts_of_packed_vectors(&metal), ["body.rates"]);
    assert_eq!(compile_hlsl(&direct3d, ShaderStage::Compute, &name), None);
    assert!(compile_hlsl(&direct3d.replace("body.angle", "body.turn"), ShaderStage::Compute, &name).is_some());
}
