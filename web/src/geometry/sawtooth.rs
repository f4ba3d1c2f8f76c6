//! A table's lag over time.
//!
//! Lag climbs a second each second. It drops when a refresh ends, and to the age of that refresh's
//! data timestamp, not to zero.

use lagline_views::{Lane, Millis, RefreshState};

/// The corners of the line from `from` to `now`, as (time, lag), once there is any data.
pub fn sawtooth(lane: &Lane, from: Millis, now: Millis) -> Vec<(Millis, Millis)> {
    let mut drops: Vec<(Millis, Millis)> = (lane.refreshes.iter())
        .filter(|refresh| refresh.state == RefreshState::Succeeded)
        .filter_map(|refresh| Some((refresh.ended?, refresh.data_timestamp)))
        .filter(|&(ended, _)| (from..=now).contains(&ended))
        .collect();
    drops.sort_unstable();

    let mut in_force = lane.data_timestamp;
    let mut corners = Vec::from_iter(in_force.map(|timestamp| (from, from - timestamp)));
    for (ended, data_timestamp) in drops {
        corners.extend(in_force.map(|timestamp| (ended, ended - timestamp)));
        in_force = in_force.max(Some(data_timestamp));
        corners.extend(in_force.map(|timestamp| (ended, ended - timestamp)));
    }
    corners.extend(in_force.map(|timestamp| (now, now - timestamp)));
    corners
}

/// The lag at the top of the lane: above both the target and the tallest tooth.
pub fn ceiling(corners: &[(Millis, Millis)], target: Option<Millis>) -> Millis {
    corners.iter().map(|&(_, lag)| lag).chain(target).max().unwrap_or(0).max(1)
}

#[cfg(test)]
mod tests {
    use lagline_views::{Lane, Millis, Refresh, RefreshState};

    use super::{ceiling, sawtooth};
    use crate::samples::refresh;

    fn lane(data_timestamp: Option<Millis>, refreshes: Vec<Refresh>) -> Lane {
        Lane { table_id: 1, data_timestamp, refreshes, commits: Vec::new() }
    }

    #[test]
    fn lag_drops_when_a_refresh_ends_to_the_age_of_its_data() {
        let corners = sawtooth(&lane(Some(0), vec![refresh(48, 51)]), 10, 60);
        assert_eq!(corners, [(10, 10), (51, 51), (51, 3), (60, 12)]);
    }

    #[test]
    fn there_is_no_lag_before_the_first_refresh() {
        assert_eq!(sawtooth(&lane(None, Vec::new()), 0, 60), []);
        assert_eq!(sawtooth(&lane(None, vec![refresh(5, 7)]), 0, 9), [(7, 2), (9, 4)]);
    }

    #[test]
    fn lag_climbs_through_a_failure_and_past_the_target() {
        let failed = Refresh { state: RefreshState::Failed, ..refresh(48, 49) };
        let corners = sawtooth(&lane(Some(0), vec![failed]), 0, 90);
        assert_eq!(corners, [(0, 0), (90, 90)]);
        assert_eq!([Some(60), Some(120)].map(|target| ceiling(&corners, target)), [90, 120]);
    }
}
