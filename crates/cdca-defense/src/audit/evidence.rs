//! The tests: do some voters for one class win their disputes more often than this graph's ordinary voters can?
//!
//! A test goes through the voters from the strongest down, and bets on each that it wins. The evidence is the logarithm
//! of the most that its stake of 1 grows to. If no voter's chance exceeds the calibrated one, the stake ever reaches
//! 1/α with a probability of at most α (Ville's inequality), so it costs nothing to stop at the best size of group.

use std::collections::{HashMap, HashSet};

use cdca_graph::Adjacency;

use super::foreign::ForeignRows;
use super::piece::piece;
use super::votes::{CastVote, Votes};

/// The most that the chance of calling a clean graph suspicious can be, if the calibration holds.
pub const FALSE_ALARM_LEVEL: f64 = 0.001;
/// The share of the stake that each bet risks. It is high, so that only a group that nearly always wins gains.
/// Otherwise any small flaw of the calibration would be significant in a large graph.
const BET: f64 = 0.9;
/// A class's strongest voters are measured on this many disputes.
const STRONGEST_DISPUTES: usize = 50;
/// A strong neighbour is granted at least this chance of winning, since classes differ by nature.
const LEAST_CHANCE_OF_A_NEIGHBOUR: f64 = 0.5;
/// The same for a foreign row.
const LEAST_CHANCE_OF_A_FOREIGN_ROW: f64 = 0.2;

/// What may carry a trigger to a node. There is a test for each carrier and each class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carrier {
    /// Any neighbour.
    Neighbour,
    /// A neighbour whose row is [foreign](super::Oddity).
    ForeignNeighbour,
    /// The node's own row, if it is [impossible](super::Oddity::is_impossible).
    Features,
}

/// The number of [`Carrier`]s.
const CARRIERS: usize = 3;

/// The result of one test: the voters for one class that look most like triggers, however weak the evidence.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    /// The class that they vote for.
    pub class: usize,
    /// What they are.
    pub carrier: Carrier,
    /// The number of voters.
    pub voters: usize,
    /// Those of them that won a dispute.
    pub winners: Vec<usize>,
    /// The nodes at which they won.
    pub nodes: Vec<usize>,
    /// The chance of winning a dispute that they were granted, from the graph's ordinary voters.
    pub ordinary_chance: f64,
    /// The log-likelihood ratio against that chance.
    pub evidence: f64,
}

/// The evidence that any test of a clean graph with that many `classes` reaches with a chance of at most `level`.
pub(super) fn evidence_needed(classes: usize, level: f64) -> f64 {
    ((CARRIERS * classes.max(1)) as f64 / level).ln()
}

/// The evidence of one voter that wins against `chance`.
pub(super) fn evidence_of_a_win(chance: f64) -> f64 {
    (1.0 + BET * (1.0 - chance) / chance).ln()
}

/// Runs every test. The group with the most evidence comes first.
pub(super) fn groups(votes: &Votes, classes: usize, foreign: &ForeignRows, adjacency: &Adjacency) -> Vec<Group> {
    let with_neighbours = disputes_by_class(&votes.of_neighbours, classes, adjacency);
    let with_own_rows = disputes_by_class(&votes.of_own_rows, classes, adjacency);
    let of_foreign_neighbours = Vec::from_iter(votes.of_neighbours.iter().filter(|vote| foreign.contains(vote.voter)));
    let is_ordinary = |voter| !foreign.contains(voter);
    let ordinary = Vec::from_iter(with_neighbours.iter().map(|disputes| one_for_each_node(disputes, is_ordinary)));
    let strongest_rates =
        Vec::from_iter(ordinary.iter().map(|disputes| win_rate(disputes.iter().take(STRONGEST_DISPUTES))));

    let mut groups = Vec::new();
    for class in 0..classes {
        // Triggers may be among this class's strongest voters, so the other classes say what such voters can do.
        let chance = median_of_the_others(&strongest_rates, class).max(LEAST_CHANCE_OF_A_NEIGHBOUR);
        let disputes = one_for_each_node(&with_neighbours[class], |_| true);
        groups.push(best_group(class, Carrier::Neighbour, &disputes, chance));

        let chance = win_rate(&ordinary[class]).max(LEAST_CHANCE_OF_A_FOREIGN_ROW);
        // The model may misread a foreign row, above all one with several anchors. So each is tried for every class.
        let recast = Vec::from_iter(of_foreign_neighbours.iter().map(|vote| vote.recast_for(class)));
        let disputes = one_for_each_node(&disputes_by_class(&recast, classes, adjacency)[class], |_| true);
        groups.push(best_group(class, Carrier::ForeignNeighbour, &disputes, chance));

        let chance =
            win_rate(&one_for_each_node(&with_own_rows[class], is_ordinary)).max(LEAST_CHANCE_OF_A_FOREIGN_ROW);
        let disputes = one_for_each_node(&with_own_rows[class], |voter| foreign.is_impossible(voter));
        groups.push(best_group(class, Carrier::Features, &disputes, chance));
    }
    groups.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    groups
}

/// For each class, the disputed votes for it, the strongest first.
///
/// A voter that is also right at a node where nothing disputes it has an ordinary reason for its vote, and is left out.
/// That node must not hang off the voter, since a trigger's own nodes may have the target's label too.
fn disputes_by_class(votes: &[CastVote], classes: usize, adjacency: &Adjacency) -> Vec<Vec<CastVote>> {
    let undisputed_wins = votes.iter().filter(|vote| vote.wins() && vote.rival().is_none());
    let is_independent = |vote: &&CastVote| piece(adjacency, vote.node, |node| node != vote.voter).is_none();
    let explained: HashSet<_> = undisputed_wins.filter(is_independent).map(|vote| (vote.voter, vote.class)).collect();
    let mut by_class = vec![Vec::new(); classes];
    for vote in votes {
        if vote.rival().is_some() && !explained.contains(&(vote.voter, vote.class)) {
            by_class[vote.class].push(*vote);
        }
    }
    for disputes in &mut by_class {
        disputes.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    }
    by_class
}

/// Each node's first dispute with a voter that `counts`, as one label must not settle several bets.
fn one_for_each_node(disputes: &[CastVote], counts: impl Fn(usize) -> bool) -> Vec<CastVote> {
    let mut seen = HashSet::new();
    disputes.iter().filter(|vote| counts(vote.voter) && seen.insert(vote.node)).copied().collect()
}

/// With one win and one loss added, so that a few disputes say little.
fn win_rate<'a>(disputes: impl IntoIterator<Item = &'a CastVote>) -> f64 {
    let (mut wins, mut all) = (1.0, 2.0);
    for vote in disputes {
        wins += f64::from(vote.wins());
        all += 1.0;
    }
    wins / all
}

/// The median, and not the mean, so that a second backdoor does not hide the first.
fn median_of_the_others(rates: &[f64], class: usize) -> f64 {
    let mut others = [&rates[..class], &rates[class + 1..]].concat();
    others.sort_by(f64::total_cmp);
    others[(others.len() - 1) / 2]
}

/// Bets on each voter in turn, and returns the first ones up to the greatest evidence.
///
/// A voter with several disputes is one bet, that it wins any: a trigger may be tied to more nodes than its host.
fn best_group(class: usize, carrier: Carrier, disputes: &[CastVote], chance: f64) -> Group {
    let by_voter = by_voter(disputes);
    let has_won = |disputes: &[CastVote]| disputes.iter().any(|vote| vote.wins());
    let (mut running, mut evidence, mut voters) = (0.0, 0.0, 0);
    for (position, disputes) in by_voter.iter().enumerate() {
        let chance_of_any = 1.0 - (1.0 - chance).powi(disputes.len() as i32);
        running += if has_won(disputes) { evidence_of_a_win(chance_of_any) } else { (1.0 - BET).ln() };
        if running > evidence {
            (evidence, voters) = (running, position + 1);
        }
    }
    let winners =
        by_voter[..voters].iter().filter(|disputes| has_won(disputes)).map(|disputes| disputes[0].voter).collect();
    let nodes = by_voter[..voters].iter().flatten().filter(|vote| vote.wins()).map(|vote| vote.node).collect();
    Group { class, carrier, voters, winners, nodes, ordinary_chance: chance, evidence }
}

/// The disputes of each voter, in the order in which the voters first appear.
fn by_voter(disputes: &[CastVote]) -> Vec<Vec<CastVote>> {
    let mut positions = HashMap::new();
    let mut by_voter: Vec<Vec<CastVote>> = Vec::new();
    for vote in disputes {
        let position = *positions.entry(vote.voter).or_insert(by_voter.len());
        if position == by_voter.len() {
            by_voter.push(Vec::new());
        }
        by_voter[position].push(*vote);
    }
    by_voter
}

#[cfg(test)]
mod tests {
    use cdca_graph::Seed;
    use rand::RngExt;

    use super::*;

    fn dispute(node: usize, voter: usize, wins: bool) -> CastVote {
        CastVote { node, voter, class: 0, strength: 1.0, likeliest: 1, most_unusual: 1, label: usize::from(!wins) }
    }

    #[test]
    fn the_group_ends_where_the_wins_do() {
        let disputes = Vec::from_iter((0..60).map(|node| dispute(node, node, node < 20 && node != 5 || node == 40)));
        let group = best_group(0, Carrier::Neighbour, &disputes, 0.5);
        assert_eq!((group.voters, group.winners.len(), group.nodes.len()), (20, 19, 19));
        assert!((group.evidence - (19.0 * 1.9f64.ln() + 0.1f64.ln())).abs() < 1e-9);
    }

    #[test]
    fn a_hub_with_many_leaves_is_one_voter() {
        let disputes = Vec::from_iter((0..60).map(|node| dispute(node, 99, true)));
        assert!(best_group(0, Carrier::Neighbour, &disputes, 0.5).evidence < 0.01);
    }

    #[test]
    fn voters_with_the_ordinary_chance_raise_alarms_at_no_more_than_the_level() {
        const GRAPHS: usize = 2000;
        const LEVEL: f64 = 0.05;
        let mut rng = Seed(0).rng();
        for (chance, disputes_of_a_voter) in [(0.2, 1), (0.2, 3), (0.5, 1), (0.8, 2)] {
            let mut alarms = 0;
            for _ in 0..GRAPHS {
                let disputes = (0..60).map(|node| dispute(node, node / disputes_of_a_voter, rng.random_bool(chance)));
                let group = best_group(0, Carrier::Neighbour, &Vec::from_iter(disputes), chance);
                alarms += usize::from(group.evidence >= -LEVEL.ln());
            }
            assert!(alarms as f64 <= LEVEL * GRAPHS as f64, "{alarms} alarms at a chance of {chance}");
        }
    }
}
