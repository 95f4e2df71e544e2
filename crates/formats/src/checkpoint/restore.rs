//! Matching a checkpoint's entries to a network's parameters.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use rustspore_core::check::Tuple;
use rustspore_core::{DType, Result, Tensor, ensure};

use super::{Entry, Item};

/// The names that [`restore`] found no partner for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unmatched {
    /// Parameters that keep the values they had.
    pub parameters: Vec<String>,
    /// Entries of the checkpoint that were not used.
    pub entries: Vec<String>,
}

/// Assigns to each of `parameters` the entry of its name. On an error, none of them is changed.
///
/// Unless `strict` is set, a float may be loaded from any float and an integer from any integer, and the entries
/// may have a prefix such as `backbone.` that the parameters lack.
pub fn restore(parameters: &[(String, Tensor)], entries: &[Entry], strict: bool) -> Result<Unmatched> {
    let saved: HashMap<&str, &Tensor> = entries
        .iter()
        .filter_map(|(name, item)| if let Item::Tensor(tensor) = item { Some((&**name, tensor)) } else { None })
        .collect();
    let names: HashSet<&str> = parameters.iter().map(|(name, _)| &**name).collect();
    let mut prefixes = names.iter().filter(|&name| saved.contains_key(name)).map(|&name| (name, "")).collect();
    if !strict {
        add_prefixed(&names, &saved, &mut prefixes)?;
    }

    let (mut unmatched, mut used, mut writes) = (Unmatched::default(), HashSet::new(), Vec::new());
    for (name, parameter) in parameters {
        let Some(prefix) = prefixes.get(&**name) else {
            unmatched.parameters.push(name.clone());
            continue;
        };
        let source = format!("{prefix}{name}");
        let value = saved[&*source];
        ensure!(
            value.shape() == parameter.shape(),
            Mismatch,
            "the parameter '{name}' has shape {}, but the checkpoint's '{source}' has shape {}",
            Tuple(parameter.shape()),
            Tuple(value.shape())
        );
        let (ours, theirs) = (parameter.dtype(), value.dtype());
        let alike = [DType::is_float, DType::is_integer, DType::is_complex].iter().any(|is| is(ours) && is(theirs));
        ensure!(
            ours == theirs || (alike && !strict),
            Mismatch,
            "the parameter '{name}' has dtype {ours}, but the checkpoint's '{source}' has dtype {theirs}"
        );
        writes.push((parameter, value.detach()?.cast(ours)?));
        used.insert(source);
    }
    writes.into_iter().try_for_each(|(parameter, value)| parameter.assign(value))?;
    unmatched.entries = entries.iter().map(|(name, _)| name).filter(|&name| !used.contains(name)).cloned().collect();
    Ok(unmatched)
}

/// The ways to cut `name` after a dot.
fn cuts(name: &str) -> impl Iterator<Item = (&str, &str)> {
    name.match_indices('.').map(|(at, _)| name.split_at(at + 1))
}

/// Finds the prefix under which each further parameter was saved. The prefix that accounts for most of them wins.
fn add_prefixed<'a>(
    names: &HashSet<&'a str>,
    saved: &HashMap<&'a str, &Tensor>,
    prefixes: &mut HashMap<&'a str, &'a str>,
) -> Result<()> {
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (prefix, name) in saved.keys().filter(|&key| !names.contains(key)).flat_map(|key| cuts(key)) {
        if names.contains(name) {
            groups.entry(prefix).or_default().push(name);
        }
    }
    // Where `net.weight` is saved too, `moments.net.weight` is an optimizer's state and not the weight.
    groups.retain(|prefix, members| {
        members.sort_unstable();
        !cuts(prefix).any(|(_, shorter)| members.iter().any(|name| saved.contains_key(&*format!("{shorter}{name}"))))
    });
    let mut ranked: Vec<_> = groups.iter().collect();
    ranked.sort_by_key(|(_, members)| Reverse(members.len()));
    for (&prefix, members) in ranked {
        match members.iter().find_map(|name| Some((name, *prefixes.get(name)?))) {
            None => prefixes.extend(members.iter().map(|&name| (name, prefix))),
            Some((name, rival)) => ensure!(
                groups.get(rival).is_none_or(|others| others.len() > members.len()),
                Mismatch,
                "the parameter '{name}' matches both '{rival}{name}' and '{prefix}{name}' in the checkpoint; \
                 rename the entries that you mean, or leave the others out"
            ),
        }
    }
    Ok(())
}
