//! Finds a shop's own photos inside a customer's picture. Internal to Kramik.
//!
//! It finds copies of a photo, and not other photos of the same goods. It does no I/O.
//!
//! 1. `features` describes small patches of each photo and of the picture.
//! 2. `index` finds the photos that have patches like the picture's.
//! 3. `placement` works out where in the picture such a photo would lie, and `align` refines that.
//! 4. `overlay` and `compare` lay the two over each other. Patches ignore colour, and a watermark or a model is
//!    in many photos, so only this step can say that a photo is really there.
//! 5. `verdict` weighs the photos that were seen against each other.

mod align;
mod compare;
mod features;
mod fingerprint;
mod index;
mod overlay;
mod picture;
mod placement;
mod plane;
mod regions;
mod subject;
mod verdict;

pub use fingerprint::Fingerprint;
pub use index::Index;
pub use verdict::Verdict;
