//! Moves the simulated clock: playing, jumping, and going to the next event.
//!
//! Every move goes in slices, so Pause and Stop always answer. Slicing never alters a run.

use gloo_timers::future::TimeoutFuture;
use gloo_utils::window;
use lagline_views::{Millis, Progress, Request, Response};
use wasm_bindgen_futures::spawn_local;

use super::{Outcome, Session, payload};
use crate::state::{Action, Activity};

/// In real milliseconds.
const FRAME: u32 = 50;
/// A slower frame slows the clock down rather than making it leap. A jump is drawn this often.
const LONGEST_FRAME: f64 = 250.0;
const FRAMES_BETWEEN_CHECKPOINTS: u32 = 30;

/// How many events to ask for at once. Their cost is unknown, so it starts small, doubles while
/// answers come within a frame, and halves when they do not.
struct Stride(u32);

impl Stride {
    const SHORTEST: Self = Self(16);
    const MOST_EVENTS: u32 = 1 << 16;

    fn adapt(&mut self, took: f64, cut_short: bool) {
        if took > f64::from(FRAME) {
            self.0 = (self.0 / 2).max(Self::SHORTEST.0);
        } else if cut_short {
            self.0 = (self.0 * 2).min(Self::MOST_EVENTS);
        }
    }
}

fn real_time() -> f64 {
    window().performance().map_or(0.0, |performance| performance.now())
}

impl Session {
    pub fn play_or_pause(&self) {
        if self.state().clock.playing { self.dispatch(Action::Pause) } else { self.play() }
    }

    pub fn play(&self) {
        self.dispatch(Action::Play);
        if !self.0.ticking.replace(true) {
            let session = self.clone();
            spawn_local(async move {
                session.tick_while_playing().await;
                session.0.ticking.set(false);
                session.command(async |session| session.checkpoint().await);
            });
        }
    }

    pub fn next_event(&self) {
        self.dispatch(Action::Pause);
        self.command(async |session| {
            session.ask(&Request::NextEvent).await?;
            session.look().await?;
            session.checkpoint().await
        });
    }

    pub fn jump(&self, by: Millis) {
        self.command(async move |session| {
            let from = session.state().clock.now;
            let jumping = Activity::Jumping { from, to: from + by };
            session.dispatch(Action::Doing(jumping));
            let mut stride = Stride::SHORTEST;
            let mut looked = real_time();
            while session.state().activity == jumping {
                if session.slice(from + by, &mut stride).await?.arrived {
                    break;
                }
                if real_time() - looked > LONGEST_FRAME {
                    session.look().await?;
                    looked = real_time();
                }
            }
            session.look().await?;
            session.checkpoint().await
        });
    }

    /// Leaves the clock wherever the jump has got to.
    pub fn stop_jump(&self) {
        if matches!(self.state().activity, Activity::Jumping { .. }) {
            self.dispatch(Action::Doing(Activity::Idle));
        }
    }

    async fn tick_while_playing(&self) {
        let mut stride = Stride::SHORTEST;
        let mut last = real_time();
        for frame in 1_u32.. {
            TimeoutFuture::new(FRAME).await;
            let elapsed = (real_time() - last).min(LONGEST_FRAME);
            last = real_time();
            self.take_turn(async |session| {
                let clock = session.state().clock.clone();
                if clock.playing {
                    let to = clock.now + (elapsed * f64::from(clock.speed)) as Millis;
                    session.slice(to, &mut stride).await?;
                    session.look().await?;
                }
                match frame % FRAMES_BETWEEN_CHECKPOINTS {
                    0 => session.checkpoint().await,
                    _ => Ok(()),
                }
            })
            .await;
            if !self.state().clock.playing {
                return;
            }
        }
    }

    async fn slice(&self, to: Millis, stride: &mut Stride) -> Outcome<Progress> {
        let began = real_time();
        let moved = self.ask(&Request::AdvanceTo { to, max_events: Some(stride.0) }).await?;
        let progress = payload!(moved, Response::Moved(progress) => progress)?;
        stride.adapt(real_time() - began, !progress.arrived);
        Ok(progress)
    }
}
