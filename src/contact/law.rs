//! The contact law: a spring and a dashpot along the normal, and capped ones against sliding and
//! rolling (Luding, Granular Matter 10, 2008). The springs are linear, or follow Hertz and Mindlin; and the surfaces may stick.
//!
//! All that a contact model consists of is here: its constants, a pair's coefficients, its history and its forces.
//! `shaders/step/law.wgsl` and `src/backend/cpu/law.rs` say the same for their backends, with the same names.

use std::f64::consts::TAU;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::MaterialPair;

/// The sliding and rolling dashpots over √(k·m), unless the step is too long for that: a tenth of critical stops a ball rocking.
pub const FRICTION_DAMPING: f64 = 0.2;
/// A weakly damped contact waits longer before it creeps. Damping ratios below this count as this, so that the wait ends.
pub const LEAST_AGEING: f64 = 0.025;
/// A bumper takes a ball to be faster by this share of its kick, so that none leaves unkicked.
pub const KICK_MARGIN: f64 = 0.1;
/// The share of the vertical slip between two balls on a floor that a step removes, if friction
/// allows. It is no spring, which would give the spin back; six such contacts are still stable.
pub const LIFT_GRIP: f64 = 0.3;
/// A relaxed overlap that shrinks does so by at least this share in a step. `f32` would round less to nothing.
pub const LEAST_PARTING: f64 = 1.0 / (1 << 22) as f64;

/// Hertz's stiffness is that of an overlap of at least this many metres, so that nothing is divided by zero.
pub const LEAST_BORNE: f64 = 1e-18;

/// Surfaces that stick are eased apart at this share of the speed that would carry them out of each other's hold.
pub const GENTLE_SHARE: f64 = 0.1;
/// This makes the limit fade where the relaxed overlap is some 50,000 times the one that their pull makes, or it would slow the
/// easing of balls that barely stick.
pub const GENTLENESS_FADING: f64 = 1e-8;

/// The constants that all contacts share. A field that is added needs a default that keeps the old behaviour.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Law {
    /// Whether each contact's stiffness follows from its materials and its overlap. The next two then only tell of the
    /// stiffest contact that the step is made for.
    pub is_hertz: bool,
    /// N/m, between two of the lightest balls.
    pub stiffness: f64,
    /// N/m between the same two, against both sliding and rolling.
    pub tangential_stiffness: f64,
    /// Each pair has the stiffness that makes it ring at this many radians a second. If it is zero, all have `stiffness`.
    pub frequency: f64,
    /// A body is pushed at many parts at once, so each part's spring is made for a share of the body's mass. These are the
    /// most that any body's mass is over that share, and the inverse of the least share.
    pub body_ratio: f64,
    pub inverse_part_mass: f64,
    /// A wall's spring is made for at most this share of the ball's mass. A softer one has more steps to a bounce.
    pub wall_share: f64,
    /// The sliding and rolling dashpots over √(k·m).
    pub friction_damping: f64,
    /// The share of the tangential stiffness that a contact keeps once it is no longer young. Creep halves the normal stiffness,
    /// and how a pile shares its weight with its side walls depends on the ratio of the two.
    pub resting_share: f64,
    /// How fast an overlap relaxes, in 1/s. Zero turns creep off.
    pub creep_rate: f64,
    /// Seconds.
    pub time_step: f64,
    /// A contact that begins this many metres deeper than its speed explains was put there, and did not collide.
    pub deep_overlap: f64,
    /// The fastest that a relaxed overlap shrinks, in m/s, and so the speed at which such a contact parts.
    pub parting_speed: f64,
    /// A ball that lies wholly inside another meets a drag of up to this many metres of its spring.
    pub buried_drag: f64,
}

impl Default for Law {
    fn default() -> Self {
        Self {
            is_hertz: false,
            stiffness: 0.0,
            tangential_stiffness: 0.0,
            frequency: 0.0,
            body_ratio: 0.0,
            inverse_part_mass: 0.0,
            wall_share: 1.0,
            friction_damping: FRICTION_DAMPING,
            resting_share: 1.0,
            creep_rate: 0.0,
            time_step: 0.0,
            deep_overlap: 0.0,
            parting_speed: 0.0,
            buried_drag: 0.0,
        }
    }
}

/// The law's constants as the GPU and the CPU stepper hold them.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize)]
pub struct PackedLaw {
    pub time_step: f32,
    pub stiffness: f32,
    pub tangential_ratio: f32,
    pub square_frequency: f32,
    pub body_ratio: f32,
    pub inverse_part_mass: f32,
    pub inverse_wall_share: f32,
    pub friction_damping: f32,
    pub resting_share: f32,
    pub creep_goal: f32,
    pub creep_share: f32,
    pub deep_overlap: f32,
    pub parting_speed: f32,
    pub buried_drag: f32,
}

/// How stiff and how rough one contact is.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients {
    pub stiffness: f64,
    pub tangential_stiffness: f64,
    pub materials: MaterialPair,
}

/// What a contact remembers from step to step. The backends, checkpoints and `compare` all go through it
/// as a list of words, so a law can add one here. Each is zero when a contact begins.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct History<T = f64> {
    /// The stretch of the sliding spring, in metres.
    pub slide: T,
    /// The stretch of the rolling spring, in metres.
    pub roll: T,
    /// The overlap that creep has relaxed, in metres. A young contact does not creep, and keeps minus its age in steps here.
    pub relaxed: T,
}

pub const HISTORY_NAMES: [&str; HISTORY_WORDS] = ["slide", "roll", "relaxed"];
pub const HISTORY_WORDS: usize = size_of::<History<u8>>();
pub type PackedHistory = [f32; HISTORY_WORDS];

impl<T: Copy> History<T> {
    #[inline(always)]
    pub const fn from_words([slide, roll, relaxed]: [T; HISTORY_WORDS]) -> Self {
        Self { slide, roll, relaxed }
    }

    #[inline(always)]
    pub const fn words(self) -> [T; HISTORY_WORDS] {
        [self.slide, self.roll, self.relaxed]
    }
}

impl History {
    pub fn packed(self) -> PackedHistory {
        self.words().map(|word| word as f32)
    }

    pub fn unpacked(words: PackedHistory) -> Self {
        Self::from_words(words.map(f64::from))
    }

    /// The same contact with its two balls swapped.
    pub fn reversed(self) -> Self {
        Self { roll: -self.roll, ..self }
    }

    pub fn relaxed_overlap(&self) -> f64 {
        self.relaxed.max(0.0)
    }

    /// How many steps old the contact is in the coming step, if it is still young.
    pub fn age(&self) -> Option<f64> {
        (self.relaxed < 0.0).then_some(1.0 - self.relaxed)
    }

    /// The overlap that its spring bears, if it is past being a bounce.
    pub fn pressed(&self, overlap: f64) -> Option<f64> {
        (overlap > 0.0 && self.relaxed >= 0.0).then(|| (overlap - self.relaxed).max(0.0))
    }

    /// Keeps the forces as they are when the stiffness changes by a factor, as far as the overlap allows: each spring's stretch
    /// is divided by it. A bounce that is made softer is left alone, since it has no relaxed overlap to draw on.
    pub fn rescale(&mut self, overlap: f64, factor: f64) {
        if overlap <= 0.0 || (factor < 1.0 && self.relaxed < 0.0) {
            return;
        }
        (self.slide, self.roll) = (self.slide / factor, self.roll / factor);
        self.relaxed = (overlap - (overlap - self.relaxed_overlap()) / factor).max(0.0);
    }
}

/// The sum of what acts on a ball through its contacts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub force: DVec2,
    pub torque: f64,
    /// The torque about x and y, as the force that changes `Ball::roll`.
    pub tumble: DVec2,
}

impl std::ops::AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
        self.tumble += other.tumble;
    }
}

/// One ball of a contact.
#[derive(Clone, Copy, Debug, Default)]
pub struct Side {
    pub radius: f64,
    pub velocity: DVec2,
    pub spin: f64,
    pub inverse_mass: f64,
    pub roll: DVec2,
    pub lever: DVec2,
    pub inverse_roll_mass: f64,
    /// How much of the inverse mass a hold takes away, along x and along y.
    pub held: DVec2,
}

/// The share of a body's inverse mass that a hold takes away. The rest keeps the dashpot finite between two things that cannot give way.
pub const HELD_SHARE: f64 = 0.995;

impl Side {
    /// The inverse of the mass that a push along `normal` meets.
    pub fn mobility(&self, normal: DVec2) -> f64 {
        self.inverse_mass + self.lever.perp_dot(normal).powi(2) - self.held.dot(normal * normal)
    }
}

/// How a wall's surface moves where it is touched.
#[derive(Clone, Copy, Debug, Default)]
pub struct SurfaceMotion {
    pub velocity: DVec2,
    pub spin: f64,
}

impl SurfaceMotion {
    pub fn is_still(&self) -> bool {
        self.velocity == DVec2::ZERO && self.spin == 0.0
    }
}

/// How a bar gives way where it is touched.
#[derive(Clone, Copy, Debug, Default)]
pub struct Give {
    pub mobility: f64,
    pub inverse_spring_mass: f64,
}

/// A contact at one moment: all that the law needs to know of it.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// The unit normal, which points to the first ball.
    pub normal: DVec2,
    pub overlap: f64,
    /// Positive when parting.
    pub normal_speed: f64,
    pub slide_speed: f64,
    pub roll_speed: f64,
    /// How fast the surfaces pass each other vertically, on a floor.
    pub lift_speed: f64,
    /// The reduced mass.
    pub mass: f64,
    /// The sum of the two `Side::inverse_roll_mass`.
    pub lift_mobility: f64,
    /// The lever arms of the rolling force, and of the sliding force on each ball.
    pub rolling_radius: f64,
    pub levers: [f64; 2],
    pub coefficients: Coefficients,
    /// `None` on a contact's first step.
    pub before: Option<History>,
}

impl Touch {
    /// The normal force without the dashpot's, which is what pictures show.
    pub fn spring_force(&self) -> f64 {
        (self.coefficients.stiffness * (self.overlap - self.before.unwrap_or_default().relaxed_overlap())).max(0.0)
    }

    /// The pull between two surfaces that touch, after Derjaguin, Muller and Toporov. Friction goes by the push that balances it.
    pub fn cohesion(&self) -> f64 {
        self.coefficients.materials.cohesion * self.rolling_radius
    }

    /// The fastest that a `relaxed` overlap can shrink without throwing apart two that stick.
    fn gentle_speed(&self, relaxed: f64) -> f64 {
        if self.cohesion() == 0.0 {
            return f64::INFINITY;
        }
        let stiffness = self.coefficients.stiffness;
        let ratio = (relaxed * stiffness / self.cohesion()).clamp(1e-9, 1e9);
        (stiffness / self.mass).sqrt() * relaxed * (GENTLE_SHARE / ratio.sqrt() + GENTLENESS_FADING * ratio)
    }
}

/// The forces along the normal and against each kind of slip, and the history for the next step.
struct Response {
    normal: f64,
    slide: f64,
    roll: f64,
    lift: f64,
    history: History,
}

impl Law {
    pub fn packed(&self) -> PackedLaw {
        PackedLaw {
            time_step: self.time_step as f32,
            stiffness: self.stiffness as f32,
            tangential_ratio: (self.tangential_stiffness / self.stiffness) as f32,
            square_frequency: self.frequency.powi(2) as f32,
            body_ratio: self.body_ratio as f32,
            inverse_part_mass: self.inverse_part_mass as f32,
            inverse_wall_share: self.wall_share.recip() as f32,
            friction_damping: self.friction_damping as f32,
            resting_share: self.resting_share as f32,
            creep_goal: self.creep()[0] as f32,
            creep_share: self.creep()[1] as f32,
            deep_overlap: self.deep_overlap as f32,
            parting_speed: self.parting_speed as f32,
            buried_drag: self.buried_drag as f32,
        }
    }

    /// The stiffness of a contact whose spring is made for some mass. That of a ball with a wall is the most that it can have.
    pub fn stiffness_for(&self, spring_mass: f64) -> f64 {
        if self.frequency > 0.0 { self.frequency * self.frequency * spring_mass } else { self.stiffness }
    }

    /// How many times as stiff a contact can be as under an `old` law.
    pub fn stiffening_from(&self, old: &Self) -> f64 {
        if self.is_hertz {
            return 1.0;
        }
        self.stiffness_for(self.wall_share.max(old.wall_share)) / old.stiffness_for(old.wall_share)
    }

    /// The inverse of the mass that a ball's springs are made for. It does not depend on how a body is turned, since a
    /// stiffness that changed during a contact would make energy.
    pub fn inverse_spring_mass(&self, inverse_mass: f64) -> f64 {
        inverse_mass.max((inverse_mass * self.body_ratio).min(self.inverse_part_mass))
    }

    /// The reduced mass of two balls' springs. The larger has room for more than six such neighbours, and so counts as
    /// lighter in proportion. Otherwise a large, light ball among many would need a shorter step than all others.
    fn pair_spring_mass(&self, first: &Side, second: &Side) -> f64 {
        let smaller = first.radius.min(second.radius);
        let share = |side: &Side| self.inverse_spring_mass(side.inverse_mass) * (side.radius + smaller);
        2.0 * smaller / (share(first) + share(second))
    }

    fn wall_spring_mass(&self, inverse_mass: f64) -> f64 {
        1.0 / self.inverse_spring_mass(inverse_mass).max(inverse_mass / self.wall_share)
    }

    /// Those of the linear law.
    fn coefficients(&self, materials: MaterialPair, spring_mass: f64) -> Coefficients {
        let stiffness = self.stiffness_for(spring_mass);
        Coefficients {
            stiffness,
            tangential_stiffness: stiffness / self.stiffness * self.tangential_stiffness,
            materials,
        }
    }

    /// Under Hertz's law, the springs are as stiff as the patch in which the two touch is wide.
    fn hertzian(&self, mut touch: Touch) -> Touch {
        if self.is_hertz {
            let (materials, borne) = (touch.coefficients.materials, touch.overlap - self.relaxed(&touch));
            let stiffness = materials.modulus * (touch.rolling_radius * borne.max(LEAST_BORNE)).sqrt();
            touch.coefficients =
                Coefficients { stiffness, tangential_stiffness: materials.tangential_ratio * stiffness, materials };
        }
        touch
    }

    /// `offset` leads from `second` to `first`, whose id is the lower.
    pub fn pair_touch(
        &self,
        [first, second]: [Side; 2],
        offset: DVec2,
        materials: MaterialPair,
        before: Option<History>,
    ) -> Touch {
        let distance = offset.length();
        let normal = if distance > 0.0 { offset / distance } else { DVec2::X };
        let velocity = first.velocity - second.velocity;
        let rolling_radius = first.radius * second.radius / (first.radius + second.radius);
        let overlap = first.radius + second.radius - distance;
        // The slip is taken where the force acts. Otherwise two balls that turn as one would seem to slip.
        // That point stays between the centres: a small ball that lies deep in a large one would be spun by too long a lever.
        let levers = [first.radius, second.radius].map(|radius| (radius - 0.5 * overlap).max(0.0).min(distance));
        self.hertzian(Touch {
            normal,
            overlap,
            normal_speed: velocity.dot(normal),
            slide_speed: velocity.dot(normal.perp()) - (levers[0] * first.spin + levers[1] * second.spin),
            roll_speed: rolling_radius * (first.spin - second.spin),
            lift_speed: (first.roll + second.roll).dot(normal),
            mass: 1.0 / (first.mobility(normal) + second.mobility(normal)),
            lift_mobility: first.inverse_roll_mass + second.inverse_roll_mass,
            rolling_radius,
            levers,
            coefficients: self.coefficients(materials, self.pair_spring_mass(&first, &second)),
            before,
        })
    }

    pub fn wall_touch(
        &self,
        ball: Side,
        (normal, overlap, surface): (DVec2, f64, SurfaceMotion),
        materials: MaterialPair,
        before: Option<History>,
    ) -> Touch {
        let velocity = ball.velocity - surface.velocity;
        self.hertzian(Touch {
            normal,
            overlap,
            normal_speed: velocity.dot(normal),
            slide_speed: velocity.dot(normal.perp()) - ball.radius * ball.spin,
            roll_speed: ball.radius * (ball.spin - surface.spin),
            lift_speed: ball.roll.dot(normal),
            mass: 1.0 / ball.mobility(normal),
            lift_mobility: ball.inverse_roll_mass,
            rolling_radius: ball.radius,
            levers: [ball.radius, 0.0],
            coefficients: self.coefficients(materials, self.wall_spring_mass(ball.inverse_mass)),
            before,
        })
    }

    /// Like [`Law::wall_touch`], for a wall that gives way.
    pub fn bar_touch(
        &self,
        ball: Side,
        geometry: (DVec2, f64, SurfaceMotion),
        give: Give,
        materials: MaterialPair,
        before: Option<History>,
    ) -> Touch {
        let spring_mass = 1.0 / (1.0 / self.wall_spring_mass(ball.inverse_mass) + give.inverse_spring_mass);
        let coefficients = self.coefficients(materials, spring_mass);
        let touch = self.hertzian(Touch { coefficients, ..self.wall_touch(ball, geometry, materials, before) });
        // The dashpots of all the balls on a light bar must not overshoot together.
        let least_mobility = touch.coefficients.stiffness * (self.time_step * give.inverse_spring_mass).powi(2);
        let mass = 1.0 / (ball.mobility(geometry.0) + give.mobility).max(least_mobility);
        Touch { mass, ..touch }
    }

    fn respond(&self, touch: &Touch) -> Response {
        let Touch { coefficients: Coefficients { stiffness, tangential_stiffness, materials }, before, .. } = *touch;
        let (dt, history) = (self.time_step, before.unwrap_or_default());
        let impedance = (stiffness * touch.mass).sqrt();
        let damping = 2.0 * materials.damping_ratio * impedance;

        let approach = touch.normal_speed.abs() * dt;
        // A contact is young for at least a period of its spring, which covers any collision. Until then it does not
        // creep, and friction is damped no more than the normal force is, so that restitution comes out right.
        let is_young = self.is_young(touch);
        let tangential_stiffness = tangential_stiffness * if is_young { 1.0 } else { self.resting_share };
        let relaxed = self.relaxed(touch);
        let (next_relaxed, friction_damping) = if is_young {
            let age = 1.0 - history.relaxed;
            (
                if self.maturity(touch) < 1.0 { -age } else { 0.0 },
                (self.friction_damping * impedance).min(0.5 * damping),
            )
        } else {
            let [creep_goal, creep_share] = self.creep();
            let change = (creep_goal * touch.overlap - relaxed) * creep_share;
            let most_parting = (self.parting_speed.min(touch.gentle_speed(relaxed)) * dt).max(LEAST_PARTING * relaxed);
            (relaxed + change.max(-most_parting), self.friction_damping * impedance)
        };

        // The first step's dashpot also stands for the part of the step before in which they touched.
        let onset = if before.is_some() {
            1.0
        } else {
            0.5 + (touch.overlap / approach.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
        };
        let push = |share: f64| (stiffness * (touch.overlap - relaxed) - share * damping * touch.normal_speed).max(0.0);
        let normal = push(onset);

        // The onset stays out of the caps, or a stretch would remember where in a step they met.
        let steady = push(1.0);
        // Returns the force of a spring and its dashpot under a cap, and the stretch to keep.
        let rub = |stretch: f64, speed: f64, cap: f64| {
            let stretched = stretch + speed * dt;
            let trial = -tangential_stiffness * stretched - friction_damping * speed;
            let force = trial.min(cap).max(-cap);
            // At the cap the stretch is cut back to give that force. The bound keeps the dashpot of
            // a fast slip from winding the spring up the other way.
            let longest = stretched.abs().max(cap / tangential_stiffness);
            (force, (stretched + (trial - force) / tangential_stiffness).min(longest).max(-longest))
        };
        let (mut cap, mut lift) = (materials.friction * steady, 0.0);
        if touch.lift_mobility > 0.0 {
            // On a floor the surfaces slip sideways and vertically at once. At its cap, friction opposes
            // the whole slip, so each direction gets the share of the cap that it has of the slip.
            let slip = DVec2::new(touch.slide_speed, touch.lift_speed).length();
            let grip = (LIFT_GRIP / (touch.lift_mobility * dt)).min(cap / slip.max(f64::MIN_POSITIVE));
            (cap, lift) = ((cap - grip * (slip - touch.slide_speed.abs())).max(0.0), -grip * touch.lift_speed);
        }
        let (slide, slide_stretch) = rub(history.slide, touch.slide_speed, cap);
        let (roll, roll_stretch) = rub(history.roll, touch.roll_speed, materials.rolling_friction * steady);
        let (mut sliding, mut rolling) = (DVec2::new(slide, lift), DVec2::new(roll, 0.0));
        if before.is_none() {
            sliding = (onset * sliding).clamp_length_max(materials.friction * normal);
            rolling = (onset * rolling).clamp_length_max(materials.rolling_friction * normal);
        }
        let history = History { slide: slide_stretch, roll: roll_stretch, relaxed: next_relaxed };
        Response { normal, slide: sliding.x, roll: rolling.x, lift: sliding.y, history }
    }

    /// Whether a contact begins too deep for its speed to explain, and so was put there.
    fn is_deep(&self, touch: &Touch) -> bool {
        touch.before.is_none() && touch.overlap > self.deep_overlap + 2.0 * touch.normal_speed.abs() * self.time_step
    }

    /// A contact that begins deep begins all relaxed, or its spring would shoot the two apart.
    fn relaxed(&self, touch: &Touch) -> f64 {
        if self.is_deep(touch) { touch.overlap } else { touch.before.unwrap_or_default().relaxed_overlap() }
    }

    fn is_young(&self, touch: &Touch) -> bool {
        !self.is_deep(touch) && touch.before.is_none_or(|history| history.relaxed < 0.0)
    }

    /// Whether a bumper kicks in this step. It does so once, when the rebound is complete or the ball has lain on it all through
    /// the contact's youth.
    pub fn kicks(&self, touch: &Touch) -> bool {
        let (kick, dt) = (touch.coefficients.materials.kick, self.time_step);
        kick > 0.0 && self.is_young(touch) && {
            let Response { normal, history, .. } = self.respond(touch);
            let leaving = touch.normal_speed + normal * dt / touch.mass;
            let is_last_step = touch.overlap < (leaving + KICK_MARGIN * kick) * dt;
            (leaving > 0.0 && (normal == 0.0 || is_last_step)) || history.relaxed >= 0.0
        }
    }

    /// The share of the overlap that is to relax, and the share of the way there that a step goes.
    fn creep(&self) -> [f64; 2] {
        if self.creep_rate > 0.0 { [0.5, (self.creep_rate * self.time_step).min(1.0)] } else { [0.0, 1.0] }
    }

    /// One over the number of periods for which a contact is young. In a dense gas of bouncy balls, many contacts
    /// outlast one period, and creep would take energy that the material would have kept.
    fn ageing(&self, damping_ratio: f64) -> f64 {
        if self.creep_rate > 0.0 { (damping_ratio.max(LEAST_AGEING) / FRICTION_DAMPING).min(1.0) } else { 1.0 }
    }

    /// A young contact's age over the length of its youth. The half step keeps the usual
    /// time steps, which divide the period of its spring, away from a tie.
    pub fn maturity(&self, touch: &Touch) -> f64 {
        let age = touch.before.and_then(|history| history.age()).unwrap_or(1.0);
        let Coefficients { stiffness, materials, .. } = touch.coefficients;
        (age + 0.5) * self.ageing(materials.damping_ratio) * self.time_step * (stiffness / touch.mass).sqrt() / TAU
    }

    /// The loads on two overlapping balls, and their contact's next history.
    pub fn between_balls(&self, touch: &Touch) -> ([Load; 2], History) {
        let mut response = self.respond(touch);
        // While a ball is eased out of a much larger one, it would otherwise fall freely through the hollow that others have left.
        if self.buried_drag > 0.0 && touch.levers.contains(&0.0) {
            let speed = DVec2::new(touch.normal_speed, touch.slide_speed);
            let drag = touch.coefficients.stiffness * self.buried_drag / speed.length().max(2.0 * self.parting_speed);
            (response.normal, response.slide) = (response.normal - drag * speed.x, response.slide - drag * speed.y);
        }
        let force = (response.normal - touch.cohesion()) * touch.normal + response.slide * touch.normal.perp();
        let load = |lever: f64, sign: f64| Load {
            force: sign * force,
            torque: sign * touch.rolling_radius * response.roll - lever * response.slide,
            tumble: response.lift * touch.normal,
        };
        ([load(touch.levers[0], 1.0), load(touch.levers[1], -1.0)], response.history)
    }

    /// The load on a ball that overlaps a wall, and the contact's next history.
    pub fn against_wall(&self, touch: &Touch) -> (Load, History) {
        let mut response = self.respond(touch);
        if self.kicks(touch) {
            response.normal += touch.mass * touch.coefficients.materials.kick / self.time_step;
            response.history.relaxed = 0.0;
        }
        let force = (response.normal - touch.cohesion()) * touch.normal + response.slide * touch.normal.perp();
        let torque = touch.rolling_radius * (response.roll - response.slide);
        (Load { force, torque, tumble: response.lift * touch.normal }, response.history)
    }

    /// The energy of a normal spring, over its force times its overlap.
    pub fn energy_share(&self) -> f64 {
        if self.is_hertz { 0.4 } else { 0.5 }
    }

    /// The energy in a contact's springs. Creep is a second normal spring in series with the first, and so
    /// carries no more than that. The rest of a relaxed overlap is being eased apart, and stores nothing.
    pub fn stored_energy(&self, touch: &Touch) -> f64 {
        let (Touch { overlap, coefficients, .. }, history) = (*touch, touch.before.unwrap_or_default());
        let relaxed = history.relaxed_overlap();
        if overlap <= relaxed || self.is_deep(touch) {
            return 0.0;
        }
        let crept = if self.creep_rate > 0.0 { relaxed.min(overlap - relaxed) } else { 0.0 };
        let share = if history.relaxed < 0.0 { 1.0 } else { self.resting_share };
        self.energy_share() * coefficients.stiffness * ((overlap - relaxed).powi(2) + crept.powi(2))
            + 0.5 * share * coefficients.tangential_stiffness * (history.slide.powi(2) + history.roll.powi(2))
    }
}
