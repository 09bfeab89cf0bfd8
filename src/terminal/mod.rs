//! What the picker and the reader share: the screen, the keys that move and type, and the parts
//! that both draw.

mod input;
mod screen;
mod widgets;

pub use input::{Edit, Movement, control_letter};
pub use screen::{Colours, Screen};
pub use widgets::{draw_input, legend};
