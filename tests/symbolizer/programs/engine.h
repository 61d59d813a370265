// What main.cc and engine.cc share, so that dwz and the linker have duplicates to remove.
#ifndef ENGINE_H
#define ENGINE_H

#define KEEP   __attribute__((noinline))
#define INLINE __attribute__((always_inline)) inline

namespace engine
{
extern volatile unsigned long sink;

template <typename Word> struct Mixer {
    Word state;

    INLINE void step()
    {
        state = state * 6364136223846793005u + 1;
        __asm__ volatile("" : "+r"(state));
    }

    INLINE Word operator()(long rounds)
    {
        while (rounds--)
            step();
        return state;
    }
};

template <typename Word> KEEP void churn(long rounds)
{
    sink = Mixer<Word>{sink}(rounds);
}

void run(long rounds);
} // namespace engine

#endif
