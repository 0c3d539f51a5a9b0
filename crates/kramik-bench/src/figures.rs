//! Reads the customers' screens, and sums them up as one row of the report.

use kramik_core::Timestamp;
use kramik_sim::{Bubble, Millis, Screen};
use serde::Serialize;

/// When each piece of one customer's reply appeared, in the order in which they were meant.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// `None` for a piece that never appeared.
    pub pieces: Vec<Option<Millis>>,
    pub in_order: bool,
    pub dots: Option<Millis>,
}

impl Delivery {
    /// `piece` says which of the reply's `count` pieces a bubble is. Times run from `start`.
    pub fn read(
        screen: &Screen,
        start: Timestamp,
        count: usize,
        piece: impl Fn(&Bubble) -> Option<usize>,
    ) -> Self {
        let (mut pieces, mut order) = (vec![None; count], Vec::new());
        for bubble in screen.received() {
            if let Some(index) = piece(bubble).filter(|&index| pieces[index].is_none()) {
                pieces[index] = Some(bubble.shown_at - start.millis());
                order.push(index);
            }
        }
        let dots = screen.typing_lit_at.map(|at| at - start.millis());
        Self { pieces, in_order: order.is_sorted(), dots }
    }

    /// Finds each piece in the first bubble whose label contains the piece's mark. `labels` has one
    /// label for each received bubble.
    pub fn of_marks(
        screen: &Screen,
        start: Timestamp,
        labels: &[String],
        marks: &[String],
    ) -> Self {
        let place = |mark: &String| labels.iter().position(|label| label.contains(mark));
        let places: Vec<_> = marks.iter().map(place).collect();
        let shown_at = |place: &Option<usize>| {
            Some(screen.received().nth((*place)?)?.shown_at - start.millis())
        };
        Self {
            pieces: places.iter().map(shown_at).collect(),
            in_order: places.iter().flatten().is_sorted(),
            dots: None,
        }
    }

    /// Reads a photo and its caption. A card holds both, and is out of order if its image loads
    /// after it.
    pub fn of_photo_and_caption(screen: &Screen, start: Timestamp) -> Self {
        let Some((bubble, card)) =
            screen.received().find_map(|bubble| Some((bubble, bubble.cards.first()?)))
        else {
            return Self::read(screen, start, 2, |bubble| Some(bubble.images.is_empty().into()));
        };
        let times = [card.image_loaded_at, Some(bubble.shown_at)];
        let pieces = times.map(|at| at.map(|at| at - start.millis())).into();
        Self { pieces, in_order: times.is_sorted(), dots: None }
    }

    fn is_whole(&self) -> bool {
        self.pieces.iter().all(Option::is_some)
    }

    fn first(&self) -> Option<Millis> {
        self.pieces.iter().flatten().min().copied()
    }

    fn last(&self) -> Option<Millis> {
        self.pieces.iter().flatten().max().copied()
    }
}

/// Times cover the customers who got the whole reply, and are `None` if there were none.
#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    pub customers: usize,
    pub out_of_order: usize,
    /// Customers who never got some piece of the reply.
    pub incomplete: usize,
    pub first_median_ms: Option<Millis>,
    pub last_median_ms: Option<Millis>,
    pub last_p99_ms: Option<Millis>,
    /// All calls to Meta: messages, typing, uploads and lookups.
    pub calls: u64,
    /// The customer whose wait for the last piece is the median.
    #[serde(skip)]
    pub typical: Option<Delivery>,
}

impl Figures {
    pub fn of(deliveries: &[Delivery], calls: u64) -> Self {
        let mut whole: Vec<&Delivery> =
            deliveries.iter().filter(|delivery| delivery.is_whole()).collect();
        whole.sort_by_key(|delivery| delivery.last());
        let typical = percentile(&whole, 50);
        Self {
            customers: deliveries.len(),
            out_of_order: deliveries.iter().filter(|delivery| !delivery.in_order).count(),
            incomplete: deliveries.len() - whole.len(),
            first_median_ms: median(whole.iter().filter_map(|delivery| delivery.first())),
            last_median_ms: typical.and_then(Delivery::last),
            last_p99_ms: percentile(&whole, 99).and_then(Delivery::last),
            calls,
            typical: typical.cloned(),
        }
    }

    /// A count as a percentage of the customers. Only a true zero is written as zero.
    pub fn share(&self, count: usize) -> String {
        match 100.0 * count as f64 / self.customers as f64 {
            _ if count == 0 => "0%".into(),
            _ if count == self.customers => "100%".into(),
            ..0.05 => "<0.1%".into(),
            percent => format!("{percent:.1}%"),
        }
    }
}

pub fn median(times: impl Iterator<Item = Millis>) -> Option<Millis> {
    let mut times: Vec<_> = times.collect();
    times.sort_unstable();
    percentile(&times, 50)
}

/// The nearest-rank percentile.
fn percentile<T: Copy>(sorted: &[T], percent: usize) -> Option<T> {
    sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}

/// Writes a whole number with commas between its thousands.
pub fn with_commas(number: i64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}
