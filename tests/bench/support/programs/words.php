<?php
// Counts and sorts made-up words.
for ($round = 0; $round < 100; $round++) {
    $counts = [];
    for ($i = 0; $i < 300000; $i++) {
        $word = 'w' . ($i * 31 + $round) % 9973;
        $counts[$word] = ($counts[$word] ?? 0) + 1;
    }
    ksort($counts);
}
