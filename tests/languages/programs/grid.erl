%% Works for a while in one function.
-module(grid).
-export([main/0]).

inner_work(N) when N < 2 -> N;
inner_work(N) -> inner_work(N - 1) + inner_work(N - 2).

main() -> inner_work(39).
