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
/// A slow frame slows the clock down rather than making it leap.
const LONGEST_FRAME: f64 = 250.0;
const FRAMES_BETWEEN_CHECKPOINTS: u32 = 30;
const EVENTS_IN_A_SLICE: u32 = 2000;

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
            while session.state().activity == jumping && !session.slice(from + by).await?.arrived {}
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
        let real_time = || window().performance().map_or(0.0, |performance| performance.now());
        let mut last = real_time();
        for frame in 1_u32.. {
            TimeoutFuture::new(FRAME).await;
            let elapsed = (real_time() - last).min(LONGEST_FRAME);
            last = real_time();
            self.take_turn(async |session| {
                let clock = session.state().clock.clone();
                if clock.playing {
                    session.slice(clock.now + (elapsed * f64::from(clock.speed)) as Millis).await?;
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

    async fn slice(&self, to: Millis) -> Outcome<Progress> {
        let request = Request::AdvanceTo { to, max_events: Some(EVENTS_IN_A_SLICE) };
        let progress = payload!(self.ask(&request).await?, Response::Moved(progress) => progress)?;
        self.look().await?;
        Ok(progress)
    }
}
