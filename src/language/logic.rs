//! Reads how the limbs of a provision combine.
