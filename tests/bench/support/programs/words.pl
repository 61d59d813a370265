# Makes a text, and counts, rewrites and sorts its words. Usage: words.pl ROUNDS
use strict;
use warnings;

for (1 .. $ARGV[0]) {
    my $text = join ' ', map { sprintf 'w%x', $_ * 7919 % 30011 } 1 .. 100000;
    my %count;
    $count{$1}++ while $text =~ /(\w+)/g;
    $text =~ s/w(\d+)/'n' . length $1/ge;
    my @order = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
}
