//! Turns the options into the list of things to time.

use serde::{Deserialize, Serialize};

use crate::{
    engines::Engine,
    options::{Options, PartChoice},
    scene::Scene,
};

const COUNTS_STEPS: u64 = 200;
const SIZES_STEPS: u64 = 20_000;
const REST_SECONDS: f64 = 3.0;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    SideBySide,
    /// A crowded pile at several numbers of balls.
    Counts,
    /// One thread against two.
    Threads,
    /// Mixed sizes against nearly equal ones.
    Sizes,
    /// Rigid bodies against free balls.
    Bodies,
    /// A settled pile, asleep against awake.
    Rest,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Length {
    Seconds(f64),
    Steps(u64),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub part: Part,
    pub scene: Scene,
    pub balls: usize,
    pub length: Length,
    pub engine: Engine,
    pub threads: usize,
}

pub fn tasks(options: &Options) -> Vec<Task> {
    let chosen = |part| options.parts.contains(&part);
    let scales = |part| chosen(part) || chosen(PartChoice::Scaling);
    let steps = |default| Length::Steps(options.steps.map_or(default, u64::from));
    let task = |part, scene: Scene, engine| Task {
        part,
        scene,
        balls: options.balls.unwrap_or(scene.balls()),
        length: Length::Seconds(options.time.unwrap_or(scene.seconds())),
        engine,
        threads: if engine == Engine::Reference { 1 } else { options.threads() },
    };
    let backends =
        || [Engine::Cpu, Engine::Gpu, Engine::Reference].into_iter().filter(|it| options.engines.contains(it));

    let mut tasks = Vec::new();
    if chosen(PartChoice::SideBySide) {
        for &scene in &options.scenes {
            tasks.extend(options.engines.iter().map(|&engine| task(Part::SideBySide, scene, engine)));
        }
    }
    if scales(PartChoice::Counts) {
        let mut counts = options.counts.clone();
        counts.sort_unstable();
        for engine in backends() {
            let base = Task { length: steps(COUNTS_STEPS), ..task(Part::Counts, Scene::Pile, engine) };
            tasks.extend(counts.iter().map(|&balls| Task { balls, ..base }));
        }
    }
    let scales_on_cpu = |part| scales(part) && options.engines.contains(&Engine::Cpu);
    if scales_on_cpu(PartChoice::Threads) {
        tasks.extend([1, 2].map(|threads| Task { threads, ..task(Part::Threads, Scene::Pile, Engine::Cpu) }));
    }
    if scales(PartChoice::Sizes) {
        for engine in backends() {
            let mix = Task { length: steps(SIZES_STEPS), ..task(Part::Sizes, Scene::Mix, engine) };
            tasks.extend([Task { scene: Scene::Pile, ..mix }, mix]);
        }
    }
    if scales_on_cpu(PartChoice::Bodies) {
        tasks.extend([Scene::Pile, Scene::Clumps].map(|scene| task(Part::Bodies, scene, Engine::Cpu)));
    }
    if scales_on_cpu(PartChoice::Rest) {
        let length = Length::Seconds(options.time.unwrap_or(REST_SECONDS));
        tasks.extend([Engine::Cpu, Engine::CpuSleep].map(|it| Task { length, ..task(Part::Rest, Scene::Pile, it) }));
    }
    tasks
}
