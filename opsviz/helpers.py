"""The helpers that lesson 19 defines in its cells. Later lessons and solutions use them."""

from opsviz import asc


@asc.jit
def in_gm(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def wait() -> None:
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def copy_in(dst: asc.LocalTensor, src: asc.GlobalTensor, count: int) -> None:
    size = asc.DataCopyExtParams(block_len=4 * count)
    wait()
    asc.data_copy_pad(dst, src, size, asc.DataCopyPadExtParams(asc.float32))
    wait()


@asc.jit
def copy_out(dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
    wait()
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(block_len=4 * count))
    wait()
