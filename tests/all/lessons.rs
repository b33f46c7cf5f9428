//! The numbers of the viewer's lessons, which it saves with its plots, against their formulas.

use std::cell::Cell;
use std::f64::consts::TAU;

use trundle::glam::DVec2;

use crate::common::Table;
use crate::desktop::{Desktop, RED, is_mostly, wait_for};
use crate::pictures::Picture;

const G: f64 = 9.81;

/// Saves the plots until the last values of a lesson's columns pass a test.
fn wait_for_numbers<const N: usize>(
    desktop: &Desktop,
    columns: [&str; N],
    test: impl Fn([f64; N]) -> bool,
) -> [f64; N] {
    thread_local!(static SAVES: Cell<u32> = const { Cell::new(0) });
    wait_for("the lesson's numbers", || {
        let table = Table::read(&desktop.save(&format!("{}.csv", SAVES.replace(SAVES.get() + 1))));
        let last = |column: &str| table.texts(column).iter().rev().find_map(|text| text.parse().ok());
        Some(columns.map(|column| last(column).unwrap_or(f64::NAN))).filter(|&numbers| test(numbers))
    })
}

#[test]
fn a_ball_turns_once_a_circumference_unless_it_slips() {
    let desktop = Desktop::open("", "view rolling", &[]);
    let columns = ["rolling.distance", "rolling.angle_by_formula", "rolling.angle"];
    let [distance, by_formula, angle] = wait_for_numbers(&desktop, columns, |[distance, ..]| distance > 2.0);
    assert_near!(by_formula, distance * 360.0 / (TAU * 0.3), 1e-3, "the formula");
    assert_near!(angle / by_formula, 1.0, 1e-3, "the angle");

    desktop.click(DVec2::new(425.0, 307.0));
    // Sent at 1 m/s with no spin, it has slipped by v²/(7μg) when it begins to roll, after 1.25 m.
    let has_slipped = |[distance, by_formula, angle]: [f64; 3]| distance > 1.4 && by_formula - angle > 10.0;
    let [distance, _, angle] = wait_for_numbers(&desktop, columns, has_slipped);
    assert_near!(distance - 0.3 * angle.to_radians(), 1.0 / (7.0 * 0.02 * G), 0.005, "the slip");
    desktop.quit();
}

#[test]
fn a_ball_stops_where_it_is_predicted_to() {
    let desktop = Desktop::open("", "view friction --paused", &[]);
    let (ball, _) = desktop.wait_for_ball("the ball", RED, |_, _| true);
    let stops_at = |expected: f64, tolerance: f64| {
        let is_there = |[predicted, come]: [f64; 2]| {
            (predicted - expected).abs() < tolerance && (come / predicted - 1.0).abs() < 0.002
        };
        wait_for_numbers(&desktop, ["friction.predicted", "friction.distance"], is_there)
    };
    // On grass, it slides for 12v²/(49μg), and then rolls from 5v/7.
    desktop.click(ball);
    stops_at(12.0 * 9.0 / (49.0 * 0.5 * G) + 1.4 * (15.0f64 / 7.0).powi(2) / (2.0 * 0.09 * G), 1e-3);

    // Under the game's rule, 202 frames leave it over 0.05 m/s.
    desktop.click(DVec2::new(310.0, 298.0));
    stops_at(3.0 / 60.0 * (1.0 - 0.98f64.powi(203)) / 0.02, 1e-3);
    desktop.quit();
}

#[test]
fn a_body_turns_at_its_torque_over_its_inertia_wherever_its_masses_are() {
    let desktop = Desktop::open("", "view torque", &[]);
    let check = |second: DVec2| {
        let masses = [(DVec2::new(-1.0, 0.2), 2.0), (second, 1.0), (DVec2::new(0.2, -1.0), 1.0)];
        let center = masses.iter().map(|&(at, mass)| mass * at).sum::<DVec2>() / 4.0;
        let inertia: f64 =
            masses.iter().map(|&(at, mass)| mass * (at.distance_squared(center) + 0.4 * 0.18 * 0.18)).sum();
        let torque = (DVec2::new(0.9, -0.3) - center).perp_dot(DVec2::new(0.6, 0.8)) - (0.8 - center.y) * 0.6;
        let columns = ["torque.inertia", "torque.torque", "torque.alpha_by_formula", "torque.alpha"];
        let expected = [inertia, torque, torque / inertia, torque / inertia];
        wait_for_numbers(&desktop, columns, |found| (0..4).all(|at| (found[at] / expected[at] - 1.0).abs() < 0.005));
    };
    check(DVec2::new(1.0, 0.6));
    // A new run is unturned, and a metre is 150 pixels.
    desktop.xdotool("key space key r");
    desktop.wait_for_title("step 0\n");
    desktop.point_at(DVec2::new(1068.0 - 15.0, 258.0));
    desktop.state();
    desktop.xdotool("mousedown 1 mousemove 1143 333");
    wait_for("the new body", || desktop.state().ball(0).is_none().then_some(()));
    desktop.xdotool("mouseup 1 key space");
    check(DVec2::new(1.5, 0.1));
    desktop.quit();
}

#[test]
fn a_lessons_card_hides_no_ball() {
    let desktop = Desktop::open("", "view friction --paused", &[]);
    let (ball, whole) = desktop.wait_for_ball("the ball", RED, |_, _| true);
    // Panning puts the ball under the card, which lies between 294 and 582 pixels from the left.
    let (from, way) = (DVec2::new(800.0, 600.0), DVec2::new(440.0, 200.0) - ball);
    desktop.drag(3, from, from + way);
    desktop
        .wait_for_ball("the ball under the card", RED, |at, area| at.distance(ball + way) < 8.0 && area > 0.5 * whole);

    // For a projector the card is half as large again, and stands beside the scene.
    desktop.xdotool("key v key b");
    wait_for("the ball beside the card", || {
        let (at, area) = desktop.picture().find(is_mostly(RED));
        (area > 100 && at.x > 1.5 * 300.0 && at.y > 400.0).then_some(())
    });

    // A photo still has the card in it, and so is as wide as the window.
    desktop.xdotool("key s");
    wait_for("the photo", || desktop.log().contains("friction-1.png").then_some(()));
    assert_eq!(Picture::of_png(&desktop.path("friction-1.png")).width, 1280);
    desktop.quit();
}
