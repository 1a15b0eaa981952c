// The campaign and the cache, on subjects that need no compiler or a quick one.
#include "fuzz/campaign/campaign.hpp"

#include <mutex>
#include <set>

#include "fuzz/compile/code_cache.hpp"
#include "fuzz/space/family_space.hpp"
#include "fuzz/space/upstream_rules.hpp"
#include "fuzz/subject/family_subject.hpp"
#include "harness/families/built_in.hpp"
#include "properties/fuzz/folder.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;
using Outcome = Verdict::Outcome;

// Takes only equal a and b. Fails from a = 4 on, with a flag set and a length of 5 or more.
class Toy : public Subject {
 public:
  bool mended = false;

  [[nodiscard]] bool accepts(const Config& config) const override {
    return config.integer("a") == config.integer("b");
  }
  Verdict test(const Config& config, const Failure*, const std::stop_token& stop) override {
    return run({config, {{"length", 40}}}, stop);
  }
  Verdict run(const Trial& trial, const std::stop_token&) override {
    if (mended || trial.config.integer("a") < 4 || !trial.config.flag("flag") ||
        trial.problem.integer("length") < 5)
      return {};
    return failure_of(trial, kWrongResult, "wrong\n");
  }
  [[nodiscard]] std::vector<Problem> smaller_problems(const Trial& trial) const override {
    return {{{"length", trial.problem.integer("length") - 1}}};
  }
};

Space toy_space() {
  return {
      {{"a", {0, 1, 9}, {}}, {"b", {0, 1, 9}, {}}, {"flag", {false, true}}, {"word", {"x", "y"}}}};
}

Listener deaf() {
  return {[](const auto&...) {}, [](const auto&...) {}};
}

Plan only_saved(const test::Folder& folder) {
  return {.origin = {"gfx942", "toy"}, .failures = folder / "saved", .most_configs = 0};
}

std::ptrdiff_t files_in(const std::string& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

}  // namespace

TEST_CASE("many failures of one fault shrink to one saved case, which runs first the next time") {
  const test::Folder folder;
  const Plan plan{
      .origin = {"gfx942", "toy"}, .failures = folder / "saved", .threads = GENERATE(1U, 4U)};
  Toy toy;
  const Tally tally = run_campaign(toy_space(), toy, plan, deaf(), {});
  CHECK((tally.exhausted && tally.passed == 26 && tally.failed == 10));
  REQUIRE(tally.failures.size() == 1);
  const Trial saved = load_case(tally.failures[0].path).failure.trial;
  CHECK(harness::to_text(saved.config) == "a=4 b=4 flag=true word=x");
  CHECK(saved.problem.integer("length") == 5);
  CHECK(files_in(folder / "saved") == 1);

  Plan brief = plan;
  brief.most_configs = 0;
  CHECK(run_campaign(toy_space(), toy, brief, deaf(), {}).failures.size() == 1);
  toy.mended = true;
  const Tally after = run_campaign(toy_space(), toy, brief, deaf(), {});
  CHECK((after.replayed == 1 && after.failures.empty()));
}

TEST_CASE("a failure is on disk before it is shrunk, and stays if a stop comes") {
  const test::Folder folder;
  std::stop_source stopper;
  Listener listener = deaf();
  listener.on_failure = [&](const Tally&, const SavedFailure& saved) {
    if (fs::exists(saved.path)) stopper.request_stop();
  };
  Toy toy;
  const Tally tally = run_campaign(toy_space(), toy, {{"gfx942", "toy"}, folder / "saved"},
                                   listener, stopper.get_token());
  REQUIRE(tally.failures.size() == 1);
  CHECK_FALSE((tally.failures[0].shrunk || tally.exhausted));
  CHECK(load_case(tally.failures[0].path).failure.trial.problem.integer("length") == 40);

  const Tally next = run_campaign(toy_space(), toy, only_saved(folder), deaf(), {});
  REQUIRE((next.failures.size() == 1 && files_in(folder / "saved") == 1));
  const SavedCase saved = load_case(next.failures[0].path);
  CHECK((saved.shrunk && saved.failure.trial.problem.integer("length") == 5));
}

TEST_CASE("each finding is one failure, and explains a wrong result only in its own case") {
  // A finding at line 1 always, one at line 2 from a = 3 on, and a wrong result from `wrong` on.
  struct Faulty : Toy {
    std::int64_t wrong = 0;
    Verdict run(const Trial& trial, const std::stop_token&) override {
      const std::int64_t a = trial.config.integer("a");
      Observation seen{.other_kind = a >= wrong ? kWrongResult : ""};
      for (std::uint32_t line = 1; line <= (a >= 3 ? 2U : 1U); ++line)
        seen.checked.findings.push_back({.location = {.source = {.file = "k.hip", .line = line}}});
      return verdict_of(trial, seen, [](const auto& found) { return identity_of(found); });
    }
    [[nodiscard]] std::vector<Problem> smaller_problems(const Trial&) const override { return {}; }
  } subject;
  subject.wrong = GENERATE(3, 6);
  const test::Folder folder;
  const Tally tally = run_campaign(
      toy_space(), subject,
      {.origin = {"gfx942", "toy"}, .failures = folder / "saved", .threads = GENERATE(1U, 4U)},
      deaf(), {});
  std::multiset<std::string> found, expected{"out-of-bounds 0", "out-of-bounds 3"};
  for (const SavedFailure& saved : tally.failures)
    found.insert(saved.failure.kind + ' ' +
                 std::to_string(saved.failure.trial.config.integer("a")));
  if (subject.wrong == 6) expected.insert("wrong-result 6");
  CHECK(found == expected);
  CHECK(files_in(folder / "saved") == std::ssize(expected));
}

TEST_CASE("three parameters that a rule ties together shrink together") {
  struct Tied : Toy {
    [[nodiscard]] bool accepts(const Config& config) const override {
      return Toy::accepts(config) && config.integer("c") == config.integer("a");
    }
  } tied;
  Space space = toy_space();
  space.put({"c", {0, 1, 9}, {}});
  const test::Folder folder;
  const Tally tally = run_campaign(space, tied, {{"gfx942", "toy"}, folder / "saved"}, deaf(), {});
  REQUIRE(tally.failures.size() == 1);
  CHECK(harness::to_text(tally.failures[0].failure.trial.config) == "c=4 a=4 b=4 flag=true word=x");
}

TEST_CASE("a saved case runs even if the time is up, and is counted if its kind is not checked") {
  const test::Folder folder;
  const Plan plan{{"gfx942", "toy"}, folder / "saved"};
  const Config config{{"a", 8}, {"b", 8}, {"flag", true}};
  save_case({plan.origin, {{config, {{"length", 9}}}, kWrongResult}}, folder / "saved/old.json");
  std::stop_source clock;
  clock.request_stop();
  Toy toy;
  const Tally tally = run_campaign(toy_space(), toy, plan, deaf(), {}, clock.get_token());
  CHECK((tally.drawn == 0 && tally.failures.size() == 1));

  Plan blind = only_saved(folder);
  blind.unchecked_kinds = {kWrongResult};
  const Tally passed_over = run_campaign(toy_space(), toy, blind, deaf(), {});
  CHECK((passed_over.replayed == 0 && passed_over.saved_not_run == 1));
}

TEST_CASE("a new failure takes the place of no saved case") {
  const test::Folder folder;
  Plan plan{{"gfx942", "toy"}, folder / "saved"};
  // The first is an old fault of the same config. The second is the first that this run meets, but
  // another shard replays it.
  const Config simplest{{"a", 4}, {"b", 4}, {"flag", true}, {"word", "x"}};
  std::vector<fs::path> kept;
  const auto keep = [&](const Config& config, std::int64_t length) {
    const Failure failure{{config, {{"length", length}}}, kWrongResult, "kept\n"};
    kept.push_back(case_path(plan.origin, failure, plan.failures));
    save_case({plan.origin, failure}, kept.back());
  };
  keep(simplest, 2);
  Listener listener = deaf();
  listener.on_verdict = [&](const Tally&, const Config& config, const Verdict& verdict) {
    if (verdict.outcome == Outcome::failed && kept.size() == 1) keep(config, 40);
  };
  Toy toy;
  CHECK(run_campaign(toy_space(), toy, plan, listener, {}).failures.size() == 1);
  CHECK(files_in(folder / "saved") == 3);
  for (const fs::path& path : kept) CHECK(load_case(path).failure.report == "kept\n");
}

TEST_CASE("a saved case is found under any name, and after its source has moved") {
  const test::Folder folder;
  const Origin origin{"gfx942", "", folder.file("k.hip", "")};
  const auto save = [&](const std::string& name, const Origin& its) {
    save_case({its, {}}, folder / name);
    return fs::path(folder / name);
  };
  const std::vector ours{save("moved.json", {"gfx942", "", folder / "old/k.hip"}),
                         save("odd rows.json", origin)};
  save("other target.json", {"gfx950", "", origin.source});
  save("other source.json", {"gfx942", "", folder.file("j.hip", "")});
  toolchain::write_file(folder / "k-gfx942-report.json", "{}");
  CHECK(cases_of(origin, folder / "") == ours);
}

TEST_CASE("one shard replays a saved case, whatever else has come into the folder") {
  const test::Folder folder;
  const Origin origin{"gfx942", "toy"};
  const auto save = [&](const std::string& name, std::int64_t a) {
    const Config config{{"a", a}, {"b", a}, {"flag", true}};
    save_case({origin, {{config, {{"length", 9}}}, kWrongResult}}, folder / ("saved/" + name));
  };
  save("z.json", 8);
  Toy toy;
  std::size_t failures = 0;
  Plan plan = only_saved(folder);
  for (plan.shards = 2; plan.shard < 2; ++plan.shard) {
    failures += run_campaign(toy_space(), toy, plan, deaf(), {}).failures.size();
    save("a.json", 0);
  }
  CHECK(failures == 1);
}

TEST_CASE("shards share out the sequence with no overlap") {
  const test::Folder folder;
  Toy toy;
  toy.mended = true;
  std::multiset<std::string> seen;
  Listener listener = deaf();
  listener.on_verdict = [&](const Tally&, const Config& config, const Verdict&) {
    seen.insert(harness::to_text(config));
  };
  for (std::uint64_t shard = 0; shard < 5; ++shard)
    run_campaign(toy_space(), toy,
                 {.origin = {"gfx942", "toy"},
                  .failures = folder / "saved",
                  .shard = shard,
                  .shards = 5,
                  .threads = 2},
                 listener, {});
  CHECK(seen.size() == 36);
  CHECK(std::set(seen.begin(), seen.end()).size() == 36);
}

TEST_CASE("the cache finds a kernel however it was grouped, and distrusts a cut entry") {
  const test::Folder folder;
  harness::Headers headers{{"device/value.hpp", "#define VALUE 1\n"}};
  const auto kernel = [](const std::string& name) {
    return "#include \"device/value.hpp\"\nextern \"C\" __attribute__((global)) void " + name +
           "(int* out) { *out = VALUE; }\n";
  };
  const Target& target = target_named("gfx942");
  CodeCache cache({folder / "cache"}, headers, target);
  cache.add(std::vector{kernel("first"), kernel("second"), kernel("first")},
            harness::SourceLines::with, {});
  CHECK(files_in(folder / "cache") == 2);
  CHECK_THAT(CodeCache({folder / "cache"}, headers, target).get(kernel("second"), {}),
             test::contains("first.kd"));

  for (const auto& entry : fs::directory_iterator(folder / "cache")) fs::resize_file(entry, 100);
  const std::string again = cache.get(kernel("second"), {});
  CHECK_THAT(again, test::contains("second.kd") && !test::contains("first.kd"));
  headers.begin()->second = "#define VALUE 2\n";
  CHECK(CodeCache({folder / "cache"}, headers, target).get(kernel("second"), {}) != again);

  cache.add(std::vector{kernel("third")}, harness::SourceLines::without, {});
  CHECK_THAT(cache.find_without_lines(kernel("third")).value(), !test::contains(".debug_line"));
  CHECK_THAT(cache.get(kernel("third"), {}), test::contains(".debug_line"));
  CHECK_FALSE(cache.find_without_lines(kernel("third")));
}

TEST_CASE("a config that the upstream rules accept and the compiler refuses is a failure") {
  const auto [name, reason] =
      GENERATE(std::pair("pool_fp16_2d_max_idx_nonan_128x128_1x1_128x128_1x1", "lane_split"),
               std::pair("pool_fp64_2d_max_idx_nonan_4096x2_2x2_64x1_1x1", "lds_size"));
  const test::Folder folder;
  harness::Family lax = harness::family_named("pooling");
  lax.refusal = [](const Config& config, const harness::Machine&) {
    return UpstreamRules("gfx90a", UpstreamRules::Mode::full)(config);
  };
  const auto subject =
      make_family_subject(lax, target_named("gfx90a"),
                          {.cache = {folder / "cache"}, .timeout = toolchain::Seconds(100)});
  const Tally tally = run_campaign(space_for(lax, name).space, *subject,
                                   {{"gfx90a", "pooling"}, folder / "saved"}, deaf(), {});
  REQUIRE(tally.failures.size() == 1);
  CHECK(tally.failures[0].failure.kind == kCompileError);
  CHECK_THAT(tally.failures[0].failure.report, test::contains(reason));
}

}  // namespace wavecheck::fuzz
