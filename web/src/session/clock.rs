//! Moves the simulated clock: playing, jumping, going to the next event or refresh, and
//! waiting until fresh.
//!
//! In the past, each of these walks through what was recorded.

use gloo_timers::future::TimeoutFuture;
use lagline_display::format::{self, SECOND};
use lagline_views::{Freshness, Millis, Progress};
use wasm_bindgen_futures::spawn_local;

use super::progress::{LONGEST_FRAME, Meter};
use super::{CommandResult, Failure, Session};
use crate::browser::time::{FRAME, real_time};
use crate::engine::{Slicer, calls};
use crate::state::{Action, Activity, Clock};

const FRAMES_BETWEEN_SAVES: u32 = 30;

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
                session.save_in_background();
            });
        }
    }

    pub fn next_event(&self) {
        self.dispatch(Action::Pause);
        self.command(async |session| {
            session.engine().ask(calls::next_event()).await?;
            session.checkpoint().await?;
            session.show_overview().await
        });
    }

    pub fn jump(&self, by: Millis) {
        self.command(async move |session| {
            let to = session.state().clock.now + by;
            session.travel(to, &mut session.meter()).await.map(drop)
        });
    }

    /// Goes to the upcoming refresh, and on until it and all that began with it have ended.
    pub fn next_refresh(&self) {
        self.dispatch(Action::Pause);
        self.command(async |session| {
            let Some(due) = session.state().upcoming().map(|it| it.due) else { return Ok(()) };
            let mut meter = session.meter();
            let mut to = due.max(session.state().clock.now);
            while session.travel(to, &mut meter).await? {
                let state = session.state();
                let mut tables = state.graph.nodes.iter().filter_map(|node| node.dynamic.as_ref());
                let is_under_way = tables.any(|table| table.next_refresh == Some(due));
                let Some(event) = state.clock.next_event.as_ref().filter(|_| is_under_way) else {
                    break;
                };
                to = event.at;
            }
            Ok(())
        });
    }

    /// False if the visitor stops it, which leaves the clock wherever it has got to.
    async fn travel(&self, to: Millis, meter: &mut Meter) -> CommandResult<bool> {
        let from = self.state().clock.now;
        self.dispatch(Action::Doing(Activity::Jumping));
        let mut slicer = Slicer::new(self.engine());
        loop {
            let Progress { now, arrived } = slicer.advance_to(to).await?;
            let label = format!("Jumping: {} to go", format::countdown(to - now));
            let goes_on = meter.show(label, now - from, to - from);
            if arrived || !goes_on {
                self.checkpoint().await?;
                self.show_overview().await?;
                return Ok(goes_on);
            }
            self.checkpoint_in_memory().await?;
            meter.glance().await?;
        }
    }

    /// Writes and runs the wait after which `query` reads every change made so far, then `query`.
    pub fn advance_until_fresh(&self, query: String) {
        self.dispatch(Action::Pause);
        self.command(async move |session| {
            let wait = match session.engine().ask(calls::until_fresh(query.clone())).await? {
                Freshness::Never(why) => {
                    return Err(Failure::Refused(format!("No wait would do: {why}")));
                }
                Freshness::After(0) => String::new(),
                Freshness::After(wait) => {
                    format!("SELECT SYSTEM$WAIT({}, 'SECONDS');\n", (wait + SECOND - 1) / SECOND)
                }
            };
            session.write_and_run(&format!("{wait}{query};"));
            Ok(())
        });
    }

    async fn tick_while_playing(&self) {
        let mut slicer = Slicer::new(self.engine());
        let mut last = real_time();
        for frame in 1_u32.. {
            TimeoutFuture::new(FRAME).await;
            let elapsed = (real_time() - last).min(LONGEST_FRAME);
            last = real_time();
            self.take_turn(Box::pin(async {
                let Clock { playing, now, speed, .. } = self.state().clock;
                if playing {
                    slicer.advance_to(now + (elapsed * f64::from(speed)) as Millis).await?;
                    // Noted before it is shown, so that whatever has been seen survives a reload.
                    self.checkpoint_in_memory().await?;
                    self.show_overview().await?;
                }
                if frame % FRAMES_BETWEEN_SAVES == 0 {
                    self.save_in_background();
                }
                Ok(())
            }))
            .await;
            if !self.state().clock.playing {
                return;
            }
        }
    }
}
