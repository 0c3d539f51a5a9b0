//! Keeps a bot that sets its own webhook subscription from taking away the signals that order needs.

use kramik_engine::Engine;
use kramik_engine::relay::Bot;

use super::call::Call;

/// Meta replaces the whole list of fields at each such call.
pub fn protect(engine: &Engine, bot: &Bot, call: &mut Call) {
    let Some(list) = call.subscription_list() else { return };
    let params = call.params();
    for callback in
        ["callback_url", "override_callback_uri"].iter().filter_map(|it| params.get(*it)?.as_str())
    {
        engine.relay.check_callback(callback);
    }
    let Some(asked) =
        params.get(list).filter(|_| params.get("object").is_none_or(|it| it == "page"))
    else {
        return;
    };
    // Clients write the list with commas, as JSON, or as JSON in a string.
    let asked = asked.to_string();
    let mut fields: Vec<_> = asked
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect();
    // The feed needs a permission that the bot's app may lack.
    let needed = engine
        .relay
        .needed_fields(bot)
        .into_iter()
        .filter(|it| it != "feed" && !fields.contains(it));
    fields.extend(needed.collect::<Vec<_>>());
    call.replace_param(list, &fields.join(","));
}
