//! What a text means, as a direction, in one byte for each dimension.

const SCALE_BYTES: usize = size_of::<f32>();

/// The bytes are those that are stored: a little-endian `f32` that scales the vector to length 1,
/// then an `i8` for each dimension. The rounding moves a similarity by about 0.001.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vector(Vec<u8>);

impl Vector {
    /// Keeps the sum of a dot product within an `i32`.
    const MOST_DIMENSIONS: usize = 1 << 16;

    /// `None` for numbers that no sound model gives.
    pub fn of(components: &[f32]) -> Option<Self> {
        let has_usual_size = (1..=Self::MOST_DIMENSIONS).contains(&components.len());
        if !has_usual_size || !components.iter().all(|value| value.is_finite()) {
            return None;
        }
        let magnitudes = components.iter().map(|value| value.abs());
        let largest = magnitudes.fold(f32::MIN_POSITIVE, f32::max);
        let round = |value: &f32| ((value / largest * 127.0).round() as i8).cast_unsigned();
        let rounded: Vec<u8> = components.iter().map(round).collect();
        let length = (dot_product(&rounded, &rounded) as f32).sqrt();
        let scale = 1.0 / length.max(1.0);
        Some(Self([&scale.to_le_bytes()[..], &rounded].concat()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The cosine of the angle to a vector in its stored form: 1 for the same meaning, and about 0
    /// for an unrelated one. `None` if those bytes are no vector of this size.
    pub fn similarity(&self, stored: &[u8]) -> Option<f32> {
        if stored.len() != self.0.len() {
            return None;
        }
        let (our_scale, ours) = self.0.split_first_chunk::<SCALE_BYTES>()?;
        let (their_scale, theirs) = stored.split_first_chunk::<SCALE_BYTES>()?;
        let scale = f32::from_le_bytes(*our_scale) * f32::from_le_bytes(*their_scale);
        let cosine = dot_product(ours, theirs) as f32 * scale;
        // Anything further from zero comes from damage, and would outrank every true match.
        (cosine.abs() < 1.001).then_some(cosine)
    }
}

/// The compiler turns this into vector instructions.
fn dot_product(left: &[u8], right: &[u8]) -> i32 {
    let widen = |byte: &u8| i32::from(byte.cast_signed());
    let pairs = left.iter().zip(right);
    pairs.map(|(left, right)| widen(left) * widen(right)).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn damaged_bytes_have_no_similarity() {
        let vector = Vector::of(&[1.0, 2.0]).unwrap();
        assert_eq!(vector.similarity(&[]), None);
        assert_eq!(vector.similarity(&[0xff; 6]), None);
        assert_eq!(vector.similarity(&[0x7e; 6]), None);
        assert_eq!(Vector::of(&[1.0, f32::NAN]), None);
        assert_eq!(Vector::of(&[]), None);
        let zero = Vector::of(&[0.0, 0.0]).unwrap();
        assert_eq!(vector.similarity(zero.as_bytes()), Some(0.0));
    }

    proptest! {
        #![proptest_config(crate::seeded(50))]

        #[test]
        fn rounding_hardly_moves_a_similarity(
            left in prop::collection::vec(-3.0f32..3.0, 384),
            right in prop::collection::vec(-3.0f32..3.0, 384),
        ) {
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let exact = dot(&left, &right) / (dot(&left, &left) * dot(&right, &right)).sqrt();
            let stored = Vector::of(&right).unwrap();
            let rounded = Vector::of(&left).unwrap().similarity(stored.as_bytes()).unwrap();
            prop_assert!((exact - rounded).abs() < 0.002);
        }
    }
}
