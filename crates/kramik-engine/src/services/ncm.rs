//! Nepal Can Move's vendor API, and what its branches and statuses mean.

use std::collections::{BTreeMap, HashMap};

use kramik_core::order::{Order, Progress};
use kramik_shop::NcmSettings;
use serde_json::{Value, json};

use super::{CallError, Host, Services, rupees, rupees_in, text};
use crate::settings::ShopOptions;

const LONGEST_TEXT: usize = 200;

#[derive(Clone, Debug)]
pub struct Branch {
    /// In upper case, as NCM takes it.
    pub name: String,
    pub district: String,
    areas: Vec<String>,
}

pub(crate) struct Ncm<'a> {
    host: Host<'a>,
    pub settings: &'a NcmSettings,
}

impl Services {
    pub(crate) fn ncm<'a>(&'a self, shop: &'a ShopOptions) -> Option<Ncm<'a>> {
        let settings = shop.profile.courier.ncm.as_ref()?;
        let default = if settings.test {
            "https://demo.nepalcanmove.com"
        } else {
            "https://portal.nepalcanmove.com"
        };
        let (base, authorization) = (
            settings.url.as_deref().unwrap_or(default),
            Some(format!("Token {}", settings.token.expose())),
        );
        Some(Ncm {
            host: Host { services: self, base, is_guarded: shop.is_stored, authorization },
            settings,
        })
    }
}

/// Lower-case words with a space on either side, so that `contains` matches whole words.
fn words(text: &str) -> String {
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    format!(" {} ", words.join(" ").to_lowercase())
}

impl Ncm<'_> {
    pub fn base(&self) -> &str {
        self.host.base
    }

    pub fn origin(&self) -> String {
        self.settings.branch.trim().to_uppercase()
    }

    pub async fn branches(&self) -> Result<Vec<Branch>, CallError> {
        let answer = self.host.get("/api/v2/branches", &[]).await?;
        let branch = |it: &Value| {
            let areas =
                it["areas_covered"].as_str().unwrap_or_default().split([',', ';', '\n']).map(words);
            let (name, district) = (
                it["name"].as_str()?.trim().to_uppercase(),
                text(&it["district_name"]).unwrap_or_default(),
            );
            Some(Branch { name, district, areas: areas.filter(|it| it.len() > 4).collect() })
        };
        Ok(answer
            .json
            .as_array()
            .ok_or_else(|| answer.unexpected())?
            .iter()
            .filter_map(branch)
            .collect())
    }

    /// NCM answers a bad query with 200, and either a page or a charge of 0.
    pub async fn rate(&self, branch: &str) -> Result<Option<u64>, CallError> {
        let query =
            [("creation", &*self.origin()), ("destination", branch), ("type", "Pickup/Collect")];
        Ok(rupees_in(&self.host.get("/api/v1/shipping-rate", &query).await?.json["charge"])
            .filter(|&it| it > 0))
    }

    /// Returns NCM's id for the parcel. Each call makes another parcel.
    pub async fn create(&self, order: &Order, branch: &str) -> Result<String, CallError> {
        let mut request = json!({
            "name": order.name, "phone": order.phone, "address": order.address, "cod_charge": rupees(order.to_collect()),
            "fbranch": self.origin(), "branch": branch, "delivery_type": "Door2Door",
            "package": format!("{:.LONGEST_TEXT$}", order.contents()), "vref_id": order.number.to_string(),
        });
        for (key, value) in [("phone2", &order.other_phone), ("instruction", &order.note)] {
            value.iter().for_each(|it| request[key] = it.as_str().into());
        }
        let answer = self.host.post("/api/v1/order/create", &request).await?;
        let reason = |value: &Value| {
            format!("{:.LONGEST_TEXT$}", text(value).or(text(&value[0])).unwrap_or_default())
        };
        match (text(&answer.json["orderid"]), answer.json["Error"].as_object()) {
            (Some(id), _) if answer.status.is_success() => Ok(id),
            _ if answer.status.is_server_error() || answer.status.as_u16() == 408 => {
                Err(answer.unexpected())
            }
            (_, Some(fields)) => Err(CallError::Refused(
                fields
                    .iter()
                    .take(20)
                    .map(|(field, it)| (format!("{field:.40}"), reason(it)))
                    .collect::<BTreeMap<_, _>>(),
            )),
            _ if answer.status.is_client_error() => {
                let said = [&answer.json["detail"], &answer.json["Error"]].map(reason).concat();
                Err(CallError::refused(if said.is_empty() {
                    format!("it answered {}", answer.status)
                } else {
                    said
                }))
            }
            _ => Err(answer.unexpected()),
        }
    }

    pub async fn statuses(&self, ids: &[u64]) -> Result<HashMap<u64, String>, CallError> {
        let answer = self.host.post("/api/v1/orders/statuses", &json!({ "orders": ids })).await?;
        let all = answer.json["result"].as_object().ok_or_else(|| answer.unexpected())?;
        Ok(all
            .iter()
            .filter_map(|(id, status)| {
                Some((id.parse().ok()?, format!("{:.80}", status.as_str()?.trim())))
            })
            .collect())
    }

    /// Whether a parcel that reads as delivered went back to the shop. `None` if NCM does not say.
    pub async fn is_return(&self, id: u64) -> Result<Option<bool>, CallError> {
        let answer = self.host.get("/api/v1/order", &[("id", &id.to_string())]).await?;
        if !answer.status.is_success() || answer.json["orderid"].is_null() {
            return Err(answer.unexpected());
        }
        let flag = &answer.json["vendor_return"];
        Ok(flag.as_bool().or(flag.as_str().map(|it| it.trim().eq_ignore_ascii_case("true"))))
    }

    pub(super) async fn check_key(&self) -> Result<(), CallError> {
        let answer = self.host.get("/api/v1/order", &[("id", "1")]).await?;
        if !matches!(answer.status.as_u16(), 200 | 400 | 404) || !answer.json.is_object() {
            return Err(answer.unexpected());
        }
        let is_known = self.branches().await?.iter().any(|it| it.name == self.origin());
        if is_known {
            Ok(())
        } else {
            Err(CallError::refused(format!("it has no branch called {}", self.origin())))
        }
    }
}

/// `Delivered` can also be a finished return, which only [`Ncm::is_return`] tells.
pub(crate) fn progress_of(status: &str) -> Progress {
    let status = status.to_lowercase();
    let begins = |starts: &[&str]| starts.iter().any(|it| status.starts_with(it));
    match status.as_str() {
        "delivered" => Progress::Delivered,
        _ if status.contains("vendor") || status.contains("return") => Progress::ComingBack,
        _ if status.starts_with("cancel") => Progress::Cancelled,
        _ if begins(&[
            "pickup complete",
            "drop off collected",
            "dispatched",
            "arrived",
            "sent for delivery",
        ]) =>
        {
            Progress::OnItsWay
        }
        _ => Progress::Waiting,
    }
}

/// The branch that the address names, or that covers a place in it, or the only one in its district.
/// `None` if two fit equally, since a parcel at the wrong branch costs the shop its delivery.
pub(crate) fn suggest_branch<'a>(branches: &'a [Branch], order: &Order) -> Option<&'a Branch> {
    let address =
        words(&format!("{} {}", order.address, order.place.as_deref().unwrap_or_default()));
    let district = order.district.as_deref().map(words);
    let score = |branch: &Branch| {
        let own = words(&branch.district);
        let is_in_district =
            district.as_ref().is_some_and(|it| it.contains(&own) || own.contains(it));
        let is_elsewhere = district.is_some() && !is_in_district && !own.trim().is_empty();
        // A branch that is called after its district is a weaker match than a place within it.
        let name = words(&branch.name);
        let named = if !address.contains(&name) {
            0
        } else if Some(&name) == district.as_ref() {
            2
        } else {
            6
        };
        let covered = 3 * u8::from(branch.areas.iter().any(|it| address.contains(it)));
        if is_elsewhere && named < 6 { 0 } else { named + covered + u8::from(is_in_district) * 10 }
    };
    let best = branches.iter().map(score).max().filter(|&it| it > 0)?;
    let mut fitting = branches.iter().filter(|it| score(it) == best);
    fitting.next().filter(|_| fitting.next().is_none())
}

#[test]
fn a_branch_is_suggested_only_where_one_fits_best() {
    let branch = |name: &str, district: &str, area| Branch {
        name: name.into(),
        district: district.into(),
        areas: vec![words(area)],
    };
    let branches = [
        branch("POKHARA", "Kaski", "Lakeside"),
        branch("LEKHNATH", "Kaski", "Talchowk"),
        branch("BUTWAL", "Rupandehi", "Lakeside"),
    ];
    let suggested = |address: &str, district: Option<&str>| {
        let order = Order {
            address: address.into(),
            district: district.map(Into::into),
            ..Order::default()
        };
        suggest_branch(&branches, &order).map(|it| it.name.as_str())
    };
    assert_eq!(suggested("lakeside, Kaski", Some("Kaski")), Some("POKHARA"));
    assert_eq!(suggested("Tilottama", Some("Rupandehi")), Some("BUTWAL"));
    assert_eq!(
        [
            suggested("Ghandruk", Some("Kaski")),
            suggested("Lakeside", None),
            suggested("Ilam", Some("Ilam"))
        ],
        [None; 3]
    );
}
