//! The direction of friction on a floor, where surfaces slip sideways and vertically at once; and friction where nothing slips.

use trundle::{
    Backend, BallState,
    glam::{DVec2, DVec3},
};

use crate::common::{ball_at, balls_at, start, state_at};

on_every_backend!(
    side_spin_takes_hold_on_a_wall,
    a_cut_throws_the_struck_ball,
    billiard_shots_end_as_mathavan_has_them,
    balls_that_turn_as_one_with_their_box_feel_no_friction,
    a_wedged_ball_does_not_creep_along_a_turning_channel,
);

const SLICK: &str = "world = { min = [0, 0], max = [2, 2] }
                     floor.material = 'slick'
                     material.slick = { friction = 0, rolling_friction = 0, spin_friction = 0 }";

/// Coulomb's law for a rigid impact of solid spheres that slip throughout, in small parts of the normal impulse.
/// The slip is sideways in x and vertical in y, and there are one or two `balls`. Returns friction's impulse over a ball's mass.
fn friction_impulse(mut slip: DVec2, normal_impulse: f64, friction: f64, balls: f64) -> DVec2 {
    const PARTS: u32 = 10_000;
    let mut sum = DVec2::ZERO;
    for _ in 0..PARTS {
        let impulse = -friction * normal_impulse / f64::from(PARTS) * slip.normalize();
        // Sideways it both moves and turns a ball. The floor lets it only turn one vertically.
        (slip, sum) = (slip + balls * DVec2::new(3.5, 2.5) * impulse, sum + impulse);
        assert!(slip.length() > 0.1, "the formula holds only while they slip");
    }
    sum
}

fn side_spin_takes_hold_on_a_wall(backend: Backend) {
    const RADIUS: f64 = 0.025;
    for (friction, restitution, topspin, side_spin, along) in [
        (0.2, 0.8, 40.0, 40.0, 0.0),
        (0.1, 0.95, 40.0, -15.0, 0.0),
        (0.15, 0.6, -60.0, 30.0, 0.5),
        (0.2, 0.8, 8.0, 90.0, -0.3),
    ] {
        let scene = format!(
            "{SLICK}\nmaterial.default = {{ friction = {friction}, restitution = {restitution}, rolling_friction = 0 }}
             ball = [{{ position = [1, 0.026], radius = {RADIUS}, velocity = [{along}, -1], spin = [{topspin}, 0, {side_spin}] }}]"
        );
        let slip = DVec2::new(along + RADIUS * side_spin, RADIUS * topspin);
        let (impulse, ball) =
            (friction_impulse(slip, 1.0 + restitution, friction, 1.0), ball_at(&mut start(backend, &scene), 0.012));
        let tolerance = 0.015 * impulse.length();
        assert_near!(ball.velocity.x, along + impulse.x, tolerance, "the speed along the wall in {scene}");
        assert_near!(0.4 * RADIUS * (ball.spin - side_spin), impulse.x, tolerance, "side spin in {scene}");
        assert_near!(0.4 * RADIUS * (ball.spin_xy.x - topspin), impulse.y, tolerance, "topspin in {scene}");
    }
}

/// A ball about to hit another, whose centre lies `cut` degrees to the left of its way along x.
fn shot(radius: f64, speed: f64, spin: DVec3, cut: f64) -> String {
    let struck = DVec2::new(1.0, 1.0) + 2.0 * radius * DVec2::from_angle(cut.to_radians());
    format!(
        "solver.stiffness = 1e10
         ball = [{{ position = [0.99999, 1], radius = {radius}, velocity = [{speed}, 0], spin = {spin} }},
                 {{ position = {struck}, radius = {radius} }}]"
    )
}

fn a_cut_throws_the_struck_ball(backend: Backend) {
    const RADIUS: f64 = 0.025;
    // Rolling, with draw, and with side spin that reverses the throw.
    for (cut, topspin, side_spin) in
        [(45.0_f64, 80.0, 0.0), (30.0, -60.0, 0.0), (15.0, 80.0, -60.0), (60.0, 20.0, 10.0)]
    {
        let scene = format!(
            "{SLICK}\nmaterial.default = {{ friction = 0.06, restitution = 0.95, rolling_friction = 0 }}\n{}",
            shot(RADIUS, 2.0, DVec3::new(0.0, topspin, side_spin), cut)
        );
        let (sine, cosine) = cut.to_radians().sin_cos();
        let (slip, push) = (DVec2::new(RADIUS * side_spin - 2.0 * sine, RADIUS * topspin * cosine), 1.95 * cosine);
        let throw = (-friction_impulse(slip, push, 0.06, 2.0).x / push).atan().to_degrees();
        let struck = balls_at(&mut start(backend, &scene), 2e-4)[1];
        assert_near!(struck.velocity.to_angle().to_degrees() - cut, throw, 0.05, "degrees of throw in {scene}");
    }
}

/// Mathavan, Jackson and Parkin, Sports Engineering 17 (2014), tables 1 and 2: their model's speeds and
/// angles, once both balls roll. It also lets friction press a ball on to the cloth, which ours does not.
fn billiard_shots_end_as_mathavan_has_them(backend: Backend) {
    const RADIUS: f64 = 0.02625;
    for ([speed, topspin, cut], speeds, angles) in [
        ([1.539, 58.63, 33.83], [0.914, 0.831], [31.93, 32.20]),
        ([1.032, 39.31, 26.36], [0.520, 0.599], [32.45, 25.07]),
        ([1.364, 51.96, 40.52], [0.917, 0.676], [29.91, 38.62]),
        ([1.731, 65.94, 46.5], [1.28, 0.780], [27.32, 44.38]),
        ([0.942, 35.89, 18.05], [0.383, 0.579], [29.47, 17.15]),
    ] {
        let scene = format!(
            "{SLICK}\nmaterial.default = {{ friction = 0.05, restitution = 0.89, rolling_friction = 0 }}\n{}",
            shot(RADIUS, speed, DVec3::Y * topspin, cut)
        );
        let balls = balls_at(&mut start(backend, &scene), 2e-4);
        // Whatever the cloth's friction, a solid sphere ends up rolling at this velocity.
        let rolling = |ball: &BallState| (5.0 * ball.velocity - 2.0 * RADIUS * ball.spin_xy.perp()) / 7.0;
        for ((ball, speed), angle) in balls.iter().zip(speeds).zip(angles) {
            assert_near!(
                rolling(ball).length(),
                speed,
                0.015 * speed,
                "the speed of ball {} at a cut of {cut}",
                ball.id
            );
            assert_near!(
                rolling(ball).to_angle().to_degrees().abs(),
                angle,
                0.4,
                "the angle of ball {} at a cut of {cut}",
                ball.id
            );
        }
    }
}

fn a_wedged_ball_does_not_creep_along_a_turning_channel(backend: Backend) {
    let scene = "world = { min = [-1, -1], max = [1, 1], gravity = [0, 0] }
                 solver = { stiffness = 1e5, time_step = 1e-3 }
                 wall = [{ points = [[-0.098, 0.7], [-0.098, 0.1], [0.098, 0.1], [0.098, 0.7]], spin = 2, pivot = [0, 0] }]
                 ball = [{ position = [0, 0.4], radius = 0.1, mass = 1, velocity = [-0.8, 0], spin = 2 }]";
    // Friction holds it against 1.6 N, which stretches its two springs.
    let stretch = 1.6 / (2.0 * 1e5 * 2.0 / 7.0);
    assert_near!(
        ball_at(&mut start(backend, scene), 3.0).position.length(),
        0.4 + stretch,
        1e-5,
        "its distance from the pivot"
    );
}

fn balls_that_turn_as_one_with_their_box_feel_no_friction(backend: Backend) {
    for (spin, radii) in [(2.0, [0.1, 0.1]), (-3.0, [0.13, 0.07])] {
        // In a row through the pivot, and pressed together by 2 mm at each of the three contacts.
        let (half, centers) = (0.197, [-0.199 + radii[0], 0.199 - radii[1]]);
        let ball = |index: usize| {
            let (x, radius) = (centers[index], radii[index]);
            format!(
                "{{ position = [{x}, 0], radius = {radius}, mass = 1, velocity = [0, {}], spin = {spin} }}",
                spin * x
            )
        };
        let scene = format!(
            "world = {{ min = [-1, -1], max = [1, 1], gravity = [0, 0] }}
             solver = {{ stiffness = 1e5, steps_per_contact = 20 }}
             material.default = {{ friction = 1, rolling_friction = 0.5 }}
             wall = [{{ points = [[-{half}, -0.3], [{half}, -0.3], [{half}, 0.3], [-{half}, 0.3]], closed = true, spin = {spin} }}]
             ball = [{}, {}]",
            ball(0),
            ball(1)
        );
        let contacts = state_at(&mut start(backend, &scene), std::f64::consts::TAU / f64::abs(spin)).contacts();
        assert_eq!(contacts.len(), 3);
        for contact in contacts {
            assert_near!(contact.tangential_force / contact.normal_force, 0.0, 0.002, "after a turn, {contact:?}");
        }
    }
}
