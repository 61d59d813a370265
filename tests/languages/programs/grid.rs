//! Works for a while in a trait's method, through an inlined generic function.

mod world {
    pub trait Step {
        fn step(&mut self);
    }

    pub struct Grid(pub u64);

    #[inline(always)]
    fn mix<T: Into<u64>>(value: T) -> u64 {
        let value = value.into();
        (value ^ value >> 7).wrapping_mul(6364136223846793005)
    }

    impl Step for Grid {
        #[inline(never)]
        fn step(&mut self) {
            for _ in 0..200_000_000 {
                self.0 = mix(self.0);
            }
        }
    }
}

fn main() {
    use world::Step;
    let mut grid = world::Grid(std::env::args().count() as u64);
    grid.step();
    println!("{}", grid.0);
}
