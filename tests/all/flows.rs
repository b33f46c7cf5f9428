//! Emitters, sinks and sensors, and what flows between them.

use std::collections::BTreeSet;

use trundle::Backend;

use crate::common::{Table, folder_with, name_of, start, state_at, trundle_in};

on_every_backend!(
    an_emitter_keeps_its_rate_and_its_times,
    an_emitter_waits_while_its_region_is_full,
    the_fountain_accounts_for_every_ball,
    #[ignore = "slow on a software adapter"]
    memory_is_flat_over_a_million_emitted_balls,
    a_line_counts_each_way_and_over_a_periodic_edge,
    a_body_goes_whole_into_a_sink,
);

fn an_emitter_keeps_its_rate_and_its_times(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [4, 9], gravity = [0, 0] }
                 solver.expected_balls = 2000
                 ball = [{ position = [3, 1], radius = 0.02 }]
                 emitter = [{ min = [1, 8.5], max = [2, 9], rate = 500, radius = [0.01, 0.02], velocity = [0, -3], from = 0.5, until = 1.5 }]";
    let mut simulation = start(backend, scene);
    assert_eq!(state_at(&mut simulation, 0.5).emitted(), 0);
    assert_near!(state_at(&mut simulation, 1.0).emitted() as f64, 250.0, 500.0 / 60.0, "half way");
    let state = state_at(&mut simulation, 2.0);
    assert!(state.balls().map(|ball| ball.id).eq(0..=500));
    assert!(state.contacts().is_empty());
    for ball in state.balls().skip(1) {
        let mass = 4000.0 / 3.0 * std::f64::consts::PI * ball.radius.powi(3);
        assert!((0.01..=0.02).contains(&ball.radius) && (ball.mass / mass - 1.0).abs() < 1e-6, "{ball:?}");
        assert!(
            (ball.position.x - 1.5).abs() <= 0.5 - ball.radius && ball.velocity.to_array() == [0.0, -3.0],
            "{ball:?}"
        );
    }
}

fn an_emitter_waits_while_its_region_is_full(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [1, 1], gravity = [0, 0], edges = ['periodic', 'wall'] }
                 solver.expected_balls = 2000
                 ball = [{ position = [0.98, 0.5], radius = 0.15, fixed = true }]
                 wall = [{ points = [[0.3, 0], [0.4, 1]] }]
                 emitter = [{ min = [0, 0.3], max = [0.6, 0.7], rate = 300, radius = 0.03 },
                            { min = [0.4, 0.3], max = [1, 0.7], rate = 300, radius = 0.02 }]";
    let mut simulation = start(backend, scene);
    let full = state_at(&mut simulation, 1.0);
    assert!((40..300).contains(&full.emitted()) && full.contacts().is_empty(), "{}", full.emitted());
    let old = BTreeSet::from_iter(full.balls().map(|ball| ball.id).skip(1));
    old.iter().for_each(|&id| simulation.remove(id).unwrap());
    let later = state_at(&mut simulation, 1.05);
    assert_near!((later.emitted() - full.emitted()) as f64, 30.0, 10.0, "it goes on at its rate, with no backlog");
    assert!(later.balls().skip(1).all(|ball| ball.id > *old.last().unwrap()));
}

fn the_fountain_accounts_for_every_ball(backend: Backend) {
    let folder = folder_with("");
    let arguments =
        format!("run fountain --balls 0 --time 1.8 --series s.csv --every 0.03 --json --backend {}", name_of(backend));
    let json = trundle_in(folder.path(), &format!("{arguments} --set wall.bowl.until=1")).expect(0).json();
    let series = Table::read(&folder.path().join("s.csv"));
    let [emitted, present, removed] = ["emitted", "balls", "removed"].map(|name| series.column(name));
    assert!(emitted.len() == 61 && (0..61).all(|row| emitted[row] == present[row] + removed[row]));
    assert!(removed[60] > 50.0 && present[60] > 50.0 && json["emitted"] == emitted[60], "{json:#}");
}

fn memory_is_flat_over_a_million_emitted_balls(backend: Backend) {
    // Each ball falls into the sink in its second step.
    let folder = folder_with(
        "world = { min = [0, 0], max = [500, 6], gravity = [0, 0] }
         solver = { stiffness = 1, time_step = 0.01 }
         emitter = [{ min = [0, 4], max = [500, 6], rate = 4e5, radius = 0.05, velocity = [0, -150] }]
         sink = [{ min = [0, 0], max = [500, 3] }]",
    );
    let [early, late] = [0.5, 2.6].map(|time| {
        trundle_in(folder.path(), &format!("run scene.toml --time {time} --json --backend {}", name_of(backend)))
            .expect(0)
            .json()
    });
    let number = |json: &serde_json::Value, key: &str| json[key].as_f64().unwrap();
    assert!(
        number(&late, "emitted") >= 1e6
            && number(&late, "emitted") == number(&late, "balls") + number(&late, "removed"),
        "{late:#}"
    );
    assert!(number(&late, "bytes") <= 1.1 * number(&early, "bytes"), "{early:#} {late:#}");
}

fn a_line_counts_each_way_and_over_a_periodic_edge(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [2, 2], gravity = [0, 0], edges = 'periodic' }
                 solver.stiffness = 100
                 ball = [{ position = [0.3, 0.5], radius = 0.1, mass = 1, velocity = [0, -4] },
                         { position = [0.7, 0.5], radius = 0.1, mass = 10, velocity = [0, 2] },
                         { position = [1.7, 0.5], radius = 0.1, mass = 100, velocity = [0, -2] }]
                 body = [{ position = [1.2, 0.5], velocity = [0, -2], parts = [{ radius = 0.1, mass = 1000 }, { at = [0.1, 0], radius = 0.1, mass = 2000 }] }]
                 sensor = [{ name = 'part', line = [[0, 1.2], [1, 1]] }, { name = 'edge', line = [[0, 0], [2, 0]] },
                           { name = 'box', min = [0.5, 0], max = [1.25, 1] }]";
    let state = state_at(&mut start(backend, scene), 3.0);
    for (name, count, mass) in
        [("part", 6 - 3, 6.0 - 30.0), ("edge", 6 - 3 + 3 + 6, 6.0 - 30.0 + 300.0 + 9000.0), ("box", 2, 1010.0)]
    {
        assert_eq!(state.sensor(name).unwrap().0, count, "{name}");
        assert_near!(state.sensor(name).unwrap().1, mass, 1e-3, "{name}");
    }
}

fn a_body_goes_whole_into_a_sink(backend: Backend) {
    let scene = "world = { min = [0, 0], max = [4, 4], edges = 'open' }
                 solver.stiffness = 100
                 ball = [{ position = [0.5, 0.5], radius = 0.1, fixed = true }, { position = [3, 2], radius = 0.1 }]
                 body = [{ position = [1, 2], parts = [{ radius = 0.1 }, { at = [1, 0], radius = 0.1 }] }]
                 sink = [{ min = [0, 0], max = [1.5, 1] }]";
    let state = state_at(&mut start(backend, scene), 1.0);
    assert_eq!((state.balls().len(), state.bodies().len(), state.removed(), state.escaped()), (1, 0, 2, 1));
}

#[test]
fn a_hopper_follows_beverloo_on_the_cpu() {
    a_hopper_follows_beverloo_whatever_its_fill(Backend::Cpu);
}

/// The balls that leave come back over the periodic edge, so the fill stays as it is.
pub fn a_hopper_follows_beverloo_whatever_its_fill(backend: Backend) {
    const DIAMETER: f64 = 0.02;
    let flow = |diameters: f64, balls: usize| {
        let half = 0.5 * diameters * DIAMETER;
        let top = 0.2 + 0.0011 * balls as f64;
        let scene = format!(
            "world = {{ min = [-0.22, -0.1], max = [0.22, {top}], edges = ['wall', 'periodic'] }}
             solver = {{ stiffness = 3000, steps_per_contact = 6 }}
             material.default = {{ friction = 0.4, restitution = 0.3 }}
             wall = [{{ points = [[-0.22, 0], [-{half}, 0]] }}, {{ points = [[0.22, 0], [{half}, 0]] }}]
             fill = [{{ count = {balls}, radius = [0.009, 0.011], min = [-0.22, 0], pattern = 'hex' }}]
             sensor = [{{ name = 'outlet', line = [[-0.22, 0], [0.22, 0]] }}]"
        );
        let mut simulation = start(backend, &scene);
        // Over 2 s, the ratios below would scatter by 3% from seed to seed. Over 10 s, they do by less than half of that.
        let [before, after] = [1.0, 11.0].map(|time| state_at(&mut simulation, time).sensor("outlet").unwrap().1);
        after - before
    };
    // Over the widest opening, 550 balls would be too shallow to stop those that fall on them.
    let flows = [flow(6.0, 550), flow(8.0, 550), flow(10.0, 1100)];
    let [narrow, middle, wide] = flows.map(|flow| flow.powf(2.0 / 3.0));
    assert_near!(flows[1] / (0.5 * (narrow + wide)).powf(1.5), 1.0, 0.05, "the power of 1.5, in {flows:?}");
    let lost = 8.0 - 4.0 * middle / (wide - narrow);
    println!("flows {flows:?}; c = {lost}");
    assert!((0.5..3.5).contains(&lost), "the opening counts for {lost} diameters less");
    assert_near!(flow(8.0, 1100) / flows[1], 1.0, 0.05, "twice the fill");
}
