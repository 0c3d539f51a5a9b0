//! Judges the way to one of Meta's hosts. The thresholds are estimates, not measurements of Meta.

use std::time::Duration;

use crate::doctor::finding::{Check, Finding};

const DNS: Check = Check("DNS");
const TLS: Check = Check("TLS");
const ROUND_TRIP: Check = Check("round trip");

const SLOW_DNS: Duration = Duration::from_millis(500);
const FAR_CONNECTION: Duration = Duration::from_millis(50);
/// A connection can end at an edge nearby while the call travels on, so both are judged.
const FAR_CALL: Duration = Duration::from_millis(200);

pub struct Link {
    pub is_https: bool,
    pub dns: Result<Duration, String>,
    /// A bare TCP connection, which takes one round trip.
    pub connect: Result<Duration, String>,
    pub calls: Result<Calls, String>,
}

pub struct Calls {
    /// The first call, which includes DNS, the connection and TLS.
    pub first: Duration,
    pub warm: Duration,
}

pub fn is_south_asian(timezone: &str) -> bool {
    let cities = [
        "Kathmandu",
        "Katmandu",
        "Kolkata",
        "Calcutta",
        "Dhaka",
        "Dacca",
        "Colombo",
        "Karachi",
        "Thimphu",
        "Thimbu",
        "Kabul",
        "Maldives",
    ];
    timezone.rsplit_once('/').is_some_and(|(_, city)| cities.contains(&city))
}

fn ms(duration: Duration) -> String {
    format!("{} ms", duration.as_millis())
}

pub fn link(link: &Link, serves_south_asia: bool) -> Vec<Finding> {
    let dns = match (&link.dns, &link.calls) {
        (Ok(took), _) if *took > SLOW_DNS => DNS.warn(
            format!("resolved in {}", ms(*took)),
            "Each new connection waits for this. Use your provider's resolver, or a local cache.",
        ),
        (Ok(took), _) => DNS.ok(format!("resolved in {}", ms(*took))),
        (Err(cause), Ok(_)) => {
            DNS.note(cause, "Calls get through all the same, so a proxy resolves it.")
        }
        (Err(cause), Err(_)) => {
            return vec![
                DNS.fail(cause, "Check this server's resolver, and `meta.graph_url` if it is set."),
            ];
        }
    };
    let rest = match (&link.connect, &link.calls) {
        (_, Ok(calls)) if link.is_https => vec![
            TLS.ok(format!("the certificate is trusted; a call on a new connection takes {}", ms(calls.first))),
            distance(link, calls, serves_south_asia),
        ],
        (_, Ok(calls)) => vec![distance(link, calls, serves_south_asia)],
        (Err(cause), Err(_)) => vec![ROUND_TRIP.fail(
            format!("cannot connect: {cause}"),
            "Let this server connect out to that port. If `meta.graph_url` is set, start what it names.",
        )],
        (Ok(_), Err(cause)) if link.is_https => vec![TLS.fail(
            format!("connected, but the call failed: {cause}"),
            "Install the system's CA certificates, check its clock, and check HTTPS_PROXY if it is set.",
        )],
        (Ok(_), Err(cause)) => vec![ROUND_TRIP.fail(
            format!("connected, but the call failed: {cause}"),
            "Check that `meta.graph_url` names a server that speaks the Graph API.",
        )],
    };
    [dns].into_iter().chain(rest).collect()
}

fn distance(link: &Link, calls: &Calls, serves_south_asia: bool) -> Finding {
    let connect = link.connect.as_ref().ok().copied();
    let fact = match connect {
        Some(connect) => format!("{} to connect, {} for a call", ms(connect), ms(calls.warm)),
        None => format!("{} for a call, through a proxy", ms(calls.warm)),
    };
    if calls.warm <= FAR_CALL && connect.is_none_or(|connect| connect <= FAR_CONNECTION) {
        return ROUND_TRIP.ok(fact);
    }
    let remedy = match serves_south_asia {
        true => "For a shop in South Asia, move it to a Singapore region.",
        false => "Try a region nearer to your customers and to one of Meta's data centres.",
    };
    ROUND_TRIP.warn(
        fact,
        format!("This server is far from Meta, and every message pays for the trip. {remedy}"),
    )
}
