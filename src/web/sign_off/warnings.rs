//! The form's waivers: a text field for each warning, and one reason for many of the same sort.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::Together;
use crate::review::signing::WarningItem;
use crate::service::{Error, Result};
use crate::web::form::Fields;

/// More warnings of one sort than this may share a reason.
const ORDINARY_SIZE: usize = 20;

/// More than this must share one, as nobody fills in so many fields. Each is still listed.
const MOST_FIELDS: usize = 100;

/// A shared reason is stored with each warning that it waives, so it is kept short.
const SHARED_REASON_CHARS: usize = 1_000;

const FIELD_PREFIX: &str = "waiver-";

#[derive(Default)]
pub struct Warnings {
    pub groups: Vec<Group>,
}

/// Warnings with the same code.
pub struct Group {
    pub code: String,
    pub shared: Option<Shared>,
    pub rows: Vec<Row>,
}

pub struct Shared {
    /// `None` where the rows have no fields of their own, so that there is nothing to choose.
    pub together: Option<Together>,
    pub reason: ReasonField,
}

pub struct Row {
    pub item: WarningItem,
    pub reason: Option<ReasonField>,
}

pub struct ReasonField {
    pub name: String,
    pub text: String,
    /// The revision whose waiver is being offered again.
    pub offered_from: Option<i64>,
}

impl ReasonField {
    fn new(key: &str, typed: &Fields) -> Self {
        let name = format!("{FIELD_PREFIX}{key}");
        Self {
            text: typed.text(&name).to_owned(),
            name,
            offered_from: None,
        }
    }

    fn given(&self) -> Option<&str> {
        Some(self.text.trim()).filter(|text| !text.is_empty())
    }

    fn offer(&mut self, item: &WarningItem, typed: &Fields) {
        let Some((revision, earlier)) = &item.waived_in else {
            return;
        };
        if !typed.has(&self.name) {
            self.text.clone_from(earlier);
        }
        self.offered_from = (self.text == *earlier).then_some(*revision);
    }
}

impl Group {
    fn new(code: &str, items: &[&WarningItem], has_fields: bool, typed: &Fields) -> Self {
        let shared = (items.len() > ORDINARY_SIZE).then(|| {
            let together = Together::new(items.iter().map(|item| item.key.as_str()), typed);
            Shared {
                reason: ReasonField::new(&together.field, typed),
                together: has_fields.then_some(together),
            }
        });
        let row = |&item: &&WarningItem| Row {
            item: item.clone(),
            reason: has_fields.then(|| ReasonField::new(&item.key, typed)),
        };
        Self {
            code: code.to_owned(),
            shared,
            rows: items.iter().map(row).collect(),
        }
    }

    fn shared_reason(&self) -> Option<&ReasonField> {
        let shared = self.shared.as_ref()?;
        let chosen = (shared.together.as_ref()).is_none_or(|together| together.chosen);
        chosen.then_some(&shared.reason)
    }

    /// A warning's own reason comes before the shared one.
    pub fn reason_for<'a>(&'a self, row: &'a Row) -> Option<&'a str> {
        let own = row.reason.as_ref().and_then(ReasonField::given);
        own.or_else(|| self.shared_reason()?.given())
    }

    pub fn is_settled(&self) -> bool {
        self.rows.iter().all(|row| self.reason_for(row).is_some())
    }
}

/// Warnings can share their only field if they have the same code and the same earlier reason.
fn sort_of(item: &WarningItem) -> (&str, Option<&str>) {
    let earlier = item.waived_in.as_ref().map(|(_, reason)| reason.as_str());
    (&item.finding.code, earlier)
}

impl Warnings {
    pub fn new(items: &[WarningItem], typed: &Fields) -> Self {
        let mut sizes: HashMap<_, usize> = HashMap::new();
        for item in items {
            *sizes.entry(sort_of(item)).or_default() += 1;
        }
        let mut groups: IndexMap<_, Vec<&WarningItem>> = IndexMap::new();
        for item in items {
            let sort = sort_of(item);
            let crowd = (sizes[&sort] > MOST_FIELDS).then_some(sort);
            let key = (item.finding.code.as_str(), crowd);
            groups.entry(key).or_default().push(item);
        }
        let groups = groups
            .iter()
            .map(|((code, crowd), items)| Group::new(code, items, crowd.is_none(), typed));
        Self {
            groups: groups.collect(),
        }
    }

    /// For showing only: a waiver counts when it comes back in a form, never because it once did.
    pub fn offer_earlier_reasons(&mut self, typed: &Fields) {
        for group in &mut self.groups {
            for row in &mut group.rows {
                if let Some(field) = &mut row.reason {
                    field.offer(&row.item, typed);
                }
            }
            let only_field = (group.shared.as_mut()).filter(|shared| shared.together.is_none());
            if let (Some(shared), Some(row)) = (only_field, group.rows.first()) {
                shared.reason.offer(&row.item, typed);
            }
        }
    }

    /// Each waived warning's reason, by its key.
    pub fn waivers(&self) -> Result<BTreeMap<String, String>> {
        let mut waivers = BTreeMap::new();
        for group in &self.groups {
            if let Some(shared) = group.shared_reason()
                && shared.text.chars().count() > SHARED_REASON_CHARS
            {
                let message = format!(
                    "A reason for several warnings can have up to {SHARED_REASON_CHARS} characters."
                );
                return Err(Error::in_field(&shared.name, message));
            }
            waivers.extend(
                group.rows.iter().filter_map(|row| {
                    Some((row.item.key.clone(), group.reason_for(row)?.to_owned()))
                }),
            );
        }
        Ok(waivers)
    }

    /// Reasons that were typed for warnings which have since changed or gone.
    pub fn unplaced_reasons(&self, typed: &Fields) -> Vec<String> {
        let mut placed = HashSet::new();
        for group in &self.groups {
            let own = group.rows.iter().filter_map(|row| row.reason.as_ref());
            let shared = group.shared.iter().map(|shared| &shared.reason);
            placed.extend(own.chain(shared).map(|field| field.name.as_str()));
        }
        let reasons: BTreeSet<&str> = (typed.names())
            .filter(|name| name.starts_with(FIELD_PREFIX) && !placed.contains(name))
            .filter_map(|name| typed.given(name))
            .collect();
        reasons.into_iter().map(str::to_owned).collect()
    }
}

/// The service names a faulty waiver by its warning's key, which the form's field only ends in.
pub fn at_its_field(mut error: Error) -> Error {
    for field in &mut error.fields {
        if field.chars().all(|c| c.is_ascii_hexdigit()) {
            field.insert_str(0, FIELD_PREFIX);
        }
    }
    error
}
