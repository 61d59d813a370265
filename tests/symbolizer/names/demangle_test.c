/* Names as people know them. */
#include "symbolizer/names/demangle.h"
#include "tests/support/shell.h"

static void assert_shown(const char *name, bool full, const char *expected)
{
    AUTO_BUFFER struct buffer shown = {0};
    name_demangle(&shown, name, full);
    cr_expect_str_eq(buffer_text(&shown), expected, "%s gave %s, not %s", name, shown.data,
                     expected);
}

#define SHORT(name, expected) assert_shown(name, false, expected)
#define FULL(name, expected)  assert_shown(name, true, expected)

Test(demangle, cpp_keeps_namespaces_and_drops_the_rest)
{
    SHORT("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back");
    FULL("_ZNSt6vectorIiSaIiEE9push_backERKi",
         "std::vector<int, std::allocator<int> >::push_back(int const&)");
    SHORT("_ZN2ns3maxIiEET_S1_S1_", "ns::max");
    SHORT("_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work");
    SHORT("_ZN2ns4nameB5cxx11Ev", "ns::name");
    SHORT("_ZThn8_N1B1fEv", "non-virtual thunk to B::f");
    SHORT("_ZN1AIiED2Ev", "A::~A");
}

Test(demangle, brackets_in_template_arguments_do_not_cut_the_name)
{
    SHORT("_ZNKSt8functionIFviEEclEi", "std::function::operator()");
    SHORT("_ZN3BoxIPFvN12_GLOBAL__N_11AEEE3getEv", "Box::get");
    SHORT("Box<(1 > 2), '>'>::get<void (*)(int)>", "Box::get");
    SHORT("Box<&operator< >::get", "Box::get");
    SHORT("broken<name", "broken<name");
}

Test(demangle, different_operators_and_lambdas_stay_different)
{
    SHORT("_ZN1AltERKS_", "A::operator<");
    SHORT("_ZN1AlsIiEEvT_", "A::operator<<");
    SHORT("_ZN1AltIiEEvT_", "A::operator<");
    SHORT("_ZN1AgtERKS_", "A::operator>");
    SHORT("_ZN1AptEv", "A::operator->");
    SHORT("_ZN1AixEi", "A::operator[]");
    SHORT("_ZN1AssERKS_", "A::operator<=>");
    SHORT("_Znam", "operator new[]");
    SHORT("_ZdlPv", "operator delete");
    SHORT("_ZN1Acv3BoxIiEEv", "A::operator Box<int>");
    SHORT("_ZN1Acv3BoxIcEEv", "A::operator Box<char>");
    SHORT("_ZZNK1A1fEiENKUlvE_clEv", "A::f::{lambda#1}::operator()");
    SHORT("_ZZNK1A1fEiENKUliE0_clEi", "A::f::{lambda#2}::operator()");
}

Test(demangle, rust_in_both_manglings)
{
    SHORT("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    SHORT("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write");
    SHORT("_ZN44_$LT$app..Grid$u20$as$u20$core..ops..Add$GT$3add17h0123456789abcdefE",
          "<app::Grid as core::ops::Add>::add");
    SHORT("_RINvNtCs1234_4core3mem4swapmE", "core::mem::swap");
    FULL("_RINvNtCs1234_4core3mem4swapmE", "core::mem::swap::<u32>");
}

Test(demangle, clones_and_versions_join_their_function)
{
    SHORT("parse.cold", "parse");
    SHORT("parse.isra.0.part.1.cold", "parse");
    FULL("_Z5parsei.constprop.0", "parse(int)");
    SHORT("memcpy@@GLIBC_2.14", "memcpy");
    SHORT("_Z5parsei@plt", "parse@plt");
}

Test(demangle, go_and_odd_names_stay_whole)
{
    static const char *const names[] = {
        "main.(*Grid).step.func1", "main.part", "main.Sum[...]", "_Zebra", "<script>", "a;b", "_R"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        SHORT(names[i], names[i]);
}

Test(demangle, long_name_is_demangled_and_an_exploding_one_is_not)
{
    AUTO_BUFFER struct buffer name = {0};
    buffer_append_text(&name, "_Z1fI");
    for (int i = 0; i < 400; i++)
        buffer_append_text(&name, "5Thing");
    buffer_append_text(&name, "Evv");
    SHORT(buffer_text(&name), "f");

    name.size = 0;
    buffer_append_text(&name, "_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
        buffer_format(&name, "S_IS%c_S%c_E", *digit, *digit);
    FULL(buffer_text(&name), name.data);
}

Test(demangle, ocaml_loses_its_prefix_and_numbers)
{
    SHORT("camlSolver__fib_81", "Solver.fib");
    FULL("camlSolver__fib_81", "Solver.fib_81");
    SHORT("camlStdlib__List.rev_map_302", "Stdlib.List.rev_map");
    SHORT("camlSolver__$2b$21_83", "Solver.+!");
    SHORT("camlSolver__fun_85", "Solver.fun_85");
    SHORT("camlSolver__run_fun_85", "Solver.run_fun");
    SHORT("camlSolver__entry", "Solver.entry");
    SHORT("caml_call_gc", "caml_call_gc");
    SHORT("camlInit", "camlInit");
}

Test(demangle, d_keeps_modules_and_drops_the_rest)
{
    SHORT("_D3app4Grid4stepMxFiZv", "app.Grid.step");
    FULL("_D3app4Grid4stepMxFiZv", "app.Grid.step(int) const");
    SHORT("_D3app__T3maxTiZQhFiiZi", "app.max.max");
    SHORT("_Dmain", "D main");
    SHORT("_DYNAMIC", "_DYNAMIC");
}
