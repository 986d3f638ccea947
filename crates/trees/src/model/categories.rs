//! The names of categories, and the sets that splits ask about.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::CODE_LIMIT;
use super::document::{Categories, Encoder, Tree};

/// By feature. Names that cannot be trusted are left out, so that the user is asked for them.
pub(super) fn names(encoder: &Encoder, version: [u32; 3]) -> BTreeMap<usize, Vec<String>> {
    let names = |Categories { offsets, values }: &Categories| {
        let Some(offsets) = offsets else {
            return Some(values.iter().map(i128::to_string).collect());
        };
        let bytes: Vec<u8> = values.iter().map(|&byte| byte as u8).collect();
        // Before 3.4, Python counted characters where the offsets need bytes, and so cut names apart.
        let text =
            String::from_utf8(bytes).ok().filter(|text| text.is_ascii() || version >= [3, 4, 0])?;
        offsets.windows(2).map(|ends| text.get(ends[0]..ends[1]).map(String::from)).collect()
    };
    let named =
        encoder.enc.iter().enumerate().filter_map(|(feature, it)| Some((feature, names(it)?)));
    named.filter(|(_, names): &(_, Vec<String>)| !names.is_empty()).collect()
}

/// By node, the codes that go right. `None` if the arrays do not fit together.
pub(super) fn sets(tree: &Tree) -> Option<BTreeMap<usize, Arc<[u32]>>> {
    let (mut sets, mut unclaimed) = (BTreeMap::new(), tree.categories.len());
    for (index, &node) in tree.categories_nodes.iter().enumerate() {
        let (start, len) =
            (*tree.categories_segments.get(index)?, *tree.categories_sizes.get(index)?);
        // Sets that overlapped would let a small file fill the memory.
        unclaimed = unclaimed.checked_sub(len)?;
        let mut codes = tree.categories.get(start..)?.get(..len)?.to_vec();
        codes.sort_unstable();
        codes.dedup();
        sets.insert(
            node,
            codes.last().is_none_or(|&code| code < CODE_LIMIT).then(|| codes.into())?,
        );
    }
    Some(sets)
}
