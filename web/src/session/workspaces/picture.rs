//! Shows the first example before the engine has downloaded, from the overview that
//! `web/site/record.js` wrote into the page.

use gloo_utils::document;
use lagline_views::Overview;

use crate::engine::calls;
use crate::examples::{self, Example};
use crate::session::{CommandResult, Session};
use crate::state::{Action, Activity};

impl Session {
    /// How `example` ends, if it is the one that was recorded and the page has shown nothing yet.
    pub(super) fn picture_of(&self, example: &Example) -> Option<Overview> {
        let is_blank = self.state().activity == Activity::Starting && self.state().account == 0;
        if !is_blank || example != examples::first() {
            return None;
        }
        serde_json::from_str(&document().get_element_by_id("picture")?.text_content()?).ok()
    }

    /// The real run ends with the same tables, so whatever the visitor selects meanwhile stays
    /// selected. Their commands, and the panes' views, wait for it.
    pub(super) async fn start_behind(
        &self,
        picture: Overview,
        example: &'static Example,
    ) -> CommandResult {
        self.0.shows_picture.set(true);
        self.dispatch(Action::Received(picture));
        self.dispatch(Action::Invite(example));
        let run = async {
            self.engine().loaded().await?;
            self.engine().ask(calls::create()).await?;
            self.run_example(example).await
        };
        let ran = run.await;
        self.0.shows_picture.set(false);
        ran
    }
}
