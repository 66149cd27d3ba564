//! Attributes as evidence, such as a callsign that both sensors report (Fellegi and Sunter, 1969).

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::index::Track;

/// A value that fewer trajectories have is not kept: it could name one of them.
const FEWEST_HOLDERS: usize = 5;
/// An attribute is used if linked pairs agree on it at least this often, and well above chance.
const LEAST_AGREEMENT: f32 = 0.2;

/// An attribute that linked pairs tend to agree on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    /// How often one owner's two trajectories agree.
    pub agreement: f32,
    /// How often two strangers do.
    chance: f32,
    /// The share of the target that has each common value.
    common: BTreeMap<String, f32>,
    rare_share: f32,
}

impl Attribute {
    pub fn learn(name: &str, linked: &[(Track, Track)], target: &[Track]) -> Option<Self> {
        let both = linked.iter().filter_map(|&(a, b)| value(a, name).zip(value(b, name)));
        let agreements: Vec<bool> = both.map(|(a, b)| a == b).collect();
        let agreed = agreements.iter().filter(|&&agree| agree).count();
        let agreement = agreed as f32 / (agreements.len() + 2) as f32;

        let mut holders: BTreeMap<String, usize> = BTreeMap::new();
        target
            .iter()
            .filter_map(|&track| value(track, name))
            .for_each(|v| *holders.entry(v).or_default() += 1);
        let total = holders.values().sum::<usize>().max(1) as f32;
        let chance = holders.values().map(|&count| (count as f32 / total).powi(2)).sum();
        holders.retain(|_, count| *count >= FEWEST_HOLDERS);
        let common =
            holders.into_iter().map(|(value, count)| (value, count as f32 / total)).collect();
        (agreement >= LEAST_AGREEMENT.max(1.5 * chance)).then(|| Self {
            name: name.to_owned(),
            agreement,
            chance,
            common,
            rare_share: 2.0 / total,
        })
    }

    pub fn value(&self, track: Track) -> Option<String> {
        value(track, &self.name)
    }

    /// The natural log likelihood ratio; nothing if either side has no value.
    pub fn weight(&self, query_value: Option<&str>, candidate: Track) -> f32 {
        match query_value.and_then(|query| Some((query, self.value(candidate)?))) {
            Some((query, candidate)) if query == candidate => {
                (self.agreement / self.common.get(query).unwrap_or(&self.rare_share)).ln().max(0.0)
            }
            Some(_) => ((1.0 - self.agreement) / (1.0 - self.chance)).ln(),
            None => 0.0,
        }
    }
}

fn value(track: Track, name: &str) -> Option<String> {
    track.attribute(name).map(canonical).filter(|value| !value.is_empty())
}

/// Without case, punctuation or leading zeros, so that "DLH 074" equals "dlh74".
fn canonical(value: &str) -> String {
    let mut kept = String::new();
    let mut characters = value.chars().filter(|c| c.is_alphanumeric()).peekable();
    while let Some(character) = characters.next() {
        let leads = !kept.ends_with(|c: char| c.is_ascii_digit());
        if !(character == '0' && leads && characters.peek().is_some_and(char::is_ascii_digit)) {
            kept.extend(character.to_uppercase());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn spellings_of_one_callsign_agree_and_others_do_not() {
        assert_eq!(canonical("dlh 0074"), canonical("DLH74"));
        assert_eq!(canonical("AB100"), "AB100");
        assert_eq!(canonical("00"), "0");
        assert_ne!(canonical("DLH423"), canonical("DLH243"));
    }
}
