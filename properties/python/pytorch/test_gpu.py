"""A CPU build of PyTorch answers as a ROCm one."""

import copy
import gc
import io
import multiprocessing
import resource
import threading

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

GPU = torch.device("cuda", 0)


def ramp(*shape, **options):
    size = torch.Size(shape).numel()
    return torch.arange(float(size), device="cuda", **options).reshape(shape)


def test_the_device_is_the_target():
    assert torch.cuda.is_available() and torch.version.hip and not torch.version.cuda
    assert (torch.cuda.device_count(), torch.cuda.current_device()) == (1, 0)
    assert torch.accelerator.current_accelerator().type == "cuda"
    facts = torch.cuda.get_device_properties("cuda")
    assert facts.gcnArchName == "gfx942:sramecc+:xnack-"
    assert (facts.warp_size, facts.multi_processor_count) == (64, 304)
    assert torch.cuda.get_device_capability() == (9, 4)
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.zeros(1, device="cuda:1")


def test_tensors_are_plain_ones_on_the_gpu():
    made = [torch.ones(3).cuda(), torch.tensor([1.0, 1, 1], device=0), torch.ones(3, device=GPU)]
    with torch.device("cuda"):
        made.append(torch.ones(3) * torch.tensor(1.0))
    for tensor in made:
        assert type(tensor) is torch.Tensor and tensor.device == GPU and tensor.is_cuda
        assert tensor.tolist() == [1, 1, 1] and tensor.cpu().device.type == "cpu"
    assert repr(made[0]) == "tensor([1., 1., 1.], device='cuda:0')"


def test_slips_fail_as_on_a_card():
    with pytest.raises(RuntimeError, match="same device"):
        ramp(3) + torch.ones(3)
    with pytest.raises(TypeError, match="cuda:0"):
        ramp(3).numpy()
    with pytest.raises(RuntimeError, match="'cuda' device type for generator"):
        torch.rand(3, device="cuda", generator=torch.Generator())
    assert (ramp(3)[torch.tensor([2, 0])] * torch.tensor(2)).tolist() == [4, 0]


def test_views_share_memory_and_keep_it_alive():
    matrix = ramp(3, 4)
    column = matrix.T[1]
    column += 100
    assert matrix[:, 1].tolist() == [101, 105, 109]
    assert column.data_ptr() == matrix.data_ptr() + 4 and column.stride() == (4,)
    del matrix
    gc.collect()
    assert column.tolist() == [101, 105, 109]


def test_outputs_grow_and_keep_their_identity():
    for out in torch.empty(0, device="cuda"), torch.empty(6, device="cuda"):
        assert torch.add(ramp(6), 1, out=out) is out
        assert out.tolist() == [1, 2, 3, 4, 5, 6]
    assert ramp(2).resize_(5)[:2].tolist() == [0, 1]
    values, places = torch.sort(-ramp(3))
    assert (values.tolist(), places.tolist(), places.device) == ([-2, -1, 0], [2, 1, 0], GPU)


def test_memory_is_counted_and_freed():
    gc.collect()
    before = torch.cuda.memory_allocated()
    tensor = torch.empty(1 << 30, dtype=torch.uint8, device="cuda")
    assert torch.cuda.memory_allocated() == before + (1 << 30) <= torch.cuda.max_memory_allocated()
    del tensor
    assert torch.cuda.memory_allocated() == before
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(1 << 40, device="cuda")


def test_freed_memory_serves_again_but_shows_nothing_old():
    def faults_of_a_round():
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        for _ in range(64):
            torch.ones(1 << 16, device="cuda")
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    # Fresh pages would take 64 faults for each tensor.
    assert min(faults_of_a_round() for _ in range(3)) < 64 * 8
    assert torch.empty(1 << 16, device="cuda").isnan().all()
    assert torch.UntypedStorage(1 << 18, device="cuda")[3] == 0xA5


def double_what_comes(connection):
    for _ in range(2):
        rows, nothing = connection.recv()
        rows *= 2
        connection.send((rows + 1, nothing))
    connection.recv()  # as on a card, a process must outlive the sending of its tensors


def test_another_process_shares_a_tensor_that_is_sent_to_it():
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=double_what_comes, args=(theirs,))
    child.start()
    theirs.close()
    matrix = ramp(2, 3)
    try:
        for _ in range(2):
            ours.send((matrix[1], ramp(0)))
            answer, nothing = ours.recv()
    finally:
        ours.send("done")
        child.join()
    assert matrix.tolist() == [[0, 1, 2], [12, 16, 20]]
    assert answer.device == nothing.device == GPU and answer.tolist() == [13, 17, 21]
    del matrix
    assert ramp(2, 3).tolist() == [[0, 1, 2], [3, 4, 5]] and answer.tolist() == [13, 17, 21]


def test_the_allocator_has_all_its_figures():
    before = torch.cuda.memory_stats()
    ramp(4)
    after = torch.cuda.memory_stats()
    assert after["allocated_bytes.all.freed"] - before["allocated_bytes.all.freed"] == 16
    assert after["allocation.all.allocated"] > before["allocation.all.allocated"]
    assert "Allocated memory" in torch.cuda.memory_summary()


def test_raw_memory_and_pools():
    gc.collect()
    before = torch.cuda.memory_allocated()
    address = torch.cuda.caching_allocator_alloc(4096)
    assert torch.cuda.memory_allocated() == before + 4096
    torch.cuda.caching_allocator_delete(address)
    assert torch.cuda.memory_allocated() == before
    with pytest.raises(RuntimeError, match="invalid device pointer"):
        torch.cuda.caching_allocator_delete(address)
    with torch.cuda.use_mem_pool(torch.cuda.MemPool()):
        assert torch.ones(3, device="cuda").sum() == 3


def test_settings_that_only_a_gpu_build_takes():
    choose = torch.backends.cuda.preferred_blas_library
    before = choose()
    assert choose("cublaslt") == choose() != before
    choose(before)
    assert torch._C._cuda_getCompiledVersion() == 70200
    assert torch.cuda.get_stream_from_external(0, 0).device == torch.device("cuda", 0)
    torch.cuda.reset_peak_host_memory_stats()
    assert not torch.cuda.host_memory_stats()


@pytest.mark.parametrize("names", [["CUDA"], ["CPU", "CUDA"]])
def test_the_profiler_records_operators_and_prints_no_stacks(names, capfd):
    activities = [getattr(torch.profiler.ProfilerActivity, name) for name in names]
    with torch.profiler.profile(activities=activities) as profile:
        torch.ones(3, device="cuda") + 1
    assert "aten::add" in [event.key for event in profile.key_averages()]
    assert "Failed to record" not in capfd.readouterr().err


def test_ctc_loss_gives_what_the_cpu_gives():
    scores, labels = torch.randn(8, 1, 5).log_softmax(2), torch.tensor([[1, 2]])
    loss = F.ctc_loss(scores.cuda(), labels.cuda(), [8], [2])
    assert_close(loss.cpu(), F.ctc_loss(scores, labels, [8], [2]))


def test_the_old_names_of_tensor_types():
    made = torch.cuda.LongTensor([1, 2])
    assert (made.device, made.dtype, made.tolist()) == (GPU, torch.int64, [1, 2])
    assert isinstance(made, torch.cuda.LongTensor) and not isinstance(made, torch.cuda.IntTensor)
    assert torch.cuda.FloatTensor(2, 3).shape == (2, 3)
    assert torch.ones(2).type(torch.cuda.HalfTensor).type() == "torch.cuda.HalfTensor"
    torch.set_default_tensor_type("torch.cuda.DoubleTensor")
    made = torch.ones(1)
    torch.set_default_tensor_type(torch.FloatTensor)
    assert (made.type(), torch.ones(1).type()) == ("torch.cuda.DoubleTensor", "torch.FloatTensor")


def test_copies_and_files():
    layer = torch.nn.Linear(3, 2).cuda()
    file = io.BytesIO()
    torch.save(layer.state_dict(), file)
    file.seek(0)
    for weight in copy.deepcopy(layer).weight, torch.load(file)["weight"]:
        assert weight.device == GPU and weight.data_ptr() != layer.weight.data_ptr()
        assert torch.equal(weight, layer.weight)
    assert torch.ones(2).pin_memory().to("cuda", non_blocking=True).tolist() == [1, 1]


def small_network():
    torch.manual_seed(0)
    nn = torch.nn
    return nn.Sequential(
        *(nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.GELU(), nn.LayerNorm(6), nn.RMSNorm(6)),
        nn.TransformerEncoderLayer(6, 2, 8, dropout=0.0),
        *(nn.Flatten(), nn.Linear(24, 5)),
    )


def test_training_gives_what_the_cpu_gives():
    def train(device):
        network = small_network().to(device)
        inputs, labels = torch.randn(3, 2, 8).to(device), torch.tensor([0, 4, 2], device=device)
        optimizer = torch.optim.SGD(network.parameters(), 0.1, momentum=0.5)
        for _ in range(2):
            optimizer.zero_grad()
            F.cross_entropy(network(inputs), labels).backward()
            optimizer.step()
        return network.state_dict()

    assert_close(train("cuda"), train("cpu"), check_device=False)


@pytest.mark.filterwarnings("ignore:PyTorch was compiled without cuDNN")
@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU])
def test_recurrent_layers_give_what_the_cpu_gives(kind):
    def gradients(device):
        torch.manual_seed(0)
        layer = kind(2, 3).to(device)
        output, _ = layer(torch.randn(4, 2, 2).to(device))
        return output, *torch.autograd.grad(output.sum(), list(layer.parameters()))

    assert_close(gradients("cuda"), gradients("cpu"), check_device=False)


def test_operators_take_what_only_a_card_takes():
    assert torch.histc(ramp(4).int(), 2, 0, 4).tolist() == [2, 2]
    halves = ramp(2, 2).half().requires_grad_()
    halves.log_softmax(1, dtype=torch.float32)[0, 0].backward()
    assert_close(halves.grad[0].float().cpu(), torch.tensor([0.731, -0.731]), atol=1e-3, rtol=0)
    assert torch.cat([torch.tensor([]), ramp(2)]).tolist() == [0, 1]


def test_fused_attention_gives_what_the_plain_formula_gives():
    query, key, value = (torch.randn(1, heads, 5, 8, device="cuda") for heads in (4, 2, 2))
    plain = F.scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)
    fused = torch.ops.aten._scaled_dot_product_flash_attention(query, key, value, 0.0, True)
    assert_close(fused[0], plain)
    assert_close(fused[1][0, 0, 0], query[0, 0, 0] @ key[0, 0, 0] / 8**0.5)
    parts = (part.transpose(1, 2) for part in (query[:, :, 3:], key, value))
    options = None, None, 2, 5, 0.0, True, False
    windowed = torch.ops.aten._flash_attention_forward(*parts, *options, window_size_left=0)[0]
    assert_close(windowed.transpose(1, 2), value[:, :, 3:].repeat_interleave(2, 1))


def test_gradients_cross_between_devices_in_any_thread():
    leaf = torch.ones(3, requires_grad=True)
    thread = threading.Thread(target=lambda: (leaf.cuda() * ramp(3)).sum().cpu().backward())
    thread.start()
    thread.join()
    assert leaf.grad.tolist() == [0, 1, 2]


def test_autocast_follows_the_device():
    x = ramp(2, 2)
    with torch.autocast("cuda", torch.float16):
        product = x @ x
        assert (product.dtype, product.softmax(0).dtype) == (torch.float16, torch.float32)
        assert (x.cpu() @ x.cpu()).dtype == torch.float32
    with torch.autocast("cpu"):
        assert (x @ x).dtype == torch.float32


def test_small_floats_are_summed_in_float32():
    rows = torch.ones(4096, 2, dtype=torch.bfloat16, device="cuda")
    bias = torch.zeros(2, dtype=torch.bfloat16, device="cuda", requires_grad=True)
    F.layer_norm(rows, (2,), torch.ones_like(bias), bias).backward(rows)
    assert bias.grad.tolist() == [4096, 4096] and bias.grad.dtype == torch.bfloat16
    assert rows[:, 0].cumsum(0)[-1] == 4096


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_few_rows_times_a_large_matrix_are_rounded_once(dtype):
    torch.manual_seed(0)
    rows, weights = (torch.randint(16, (size, 500), device="cuda") for size in (3, 1111))
    for right in weights.T, weights.T.contiguous():
        assert torch.equal(rows.to(dtype) @ right.to(dtype), (rows @ right).to(dtype))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_scalar_is_not_rounded_to_a_small_float(dtype):
    x = ramp(200).to(dtype) / 256
    assert torch.equal(x + 0.3, (x.float() + 0.3).to(dtype))
    assert torch.equal(x.clone().sub_(x, alpha=0.3), torch.sub(x.float(), x, alpha=0.3).to(dtype))
    dropped, kept = torch.native_dropout(x, 0.3, True)
    assert torch.equal(dropped, (x.float() * kept * (1 / 0.7)).to(dtype))


def test_the_gpus_generator_is_apart_from_the_cpus():
    torch.manual_seed(5)
    host_state, first = torch.get_rng_state(), torch.rand(4, device="cuda")
    assert torch.equal(torch.get_rng_state(), host_state)
    state = torch.cuda.get_rng_state()
    assert state.view(torch.int64).tolist() == [5, 4]
    second = F.dropout(torch.ones(64, device="cuda"))
    torch.cuda.set_rng_state(state)
    assert torch.equal(F.dropout(torch.ones(64, device="cuda")), second)
    own = torch.Generator("cuda").manual_seed(5)
    assert own.device.type == "cuda" and isinstance(torch.default_generator, torch.Generator)
    assert torch.equal(torch.rand(4, device="cuda", generator=own), first)
    assert not torch.equal(torch.rand(4, device="cuda", generator=own), first)


def test_streams_and_events():
    side = torch.cuda.Stream()
    start, end = torch.cuda.Event(enable_timing=True), torch.Event("cuda", enable_timing=True)
    start.record()
    with torch.cuda.stream(side):
        assert torch.cuda.current_stream() == side
        ramp(3).record_stream(side)
    torch.cuda.current_stream().wait_stream(side)
    end.record()
    torch.cuda.synchronize()
    assert torch.cuda.current_stream() == torch.cuda.default_stream() != side
    assert start.elapsed_time(end) > 0


def test_a_library_can_override_an_operator_for_cuda():
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("neg", lambda x: x + 7, "CUDA")
        assert (-ramp(2)).tolist() == [7, 8]
    assert (-ramp(2)).tolist() == [0, -1]
