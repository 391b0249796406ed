"""Typing, pasting and saving in real JupyterLab."""

from xml.etree import ElementTree

from playwright.sync_api import expect

WAIT = {"timeout": 30_000}


def test_workbench(lab):
    lab.open("workbench.ipynb")
    lab.run_all()
    bench = lab.find(".ov-live").first
    picture, message = bench.locator(".ov-canvas svg"), bench.locator(".ov-message")
    bench.get_by_label("operator").select_option(label="batch_norm_grad")
    expect(bench.get_by_label("ksize")).to_be_hidden(**WAIT)
    shape = bench.get_by_label("shape", exact=True)
    bench.get_by_label("data_format").select_option(label="NHWC")
    expect(shape).to_have_value("32, 112, 112, 64", **WAIT)
    bench.get_by_label("data_format").select_option(label="NCHW")
    expect(shape).to_have_value("32, 64, 112, 112", **WAIT)

    shape.select_text()
    shape.press_sequentially("torch.Size([63, 3, 224, 224])", delay=20)
    expect(picture).to_contain_text("on 3 of 64", **WAIT)
    expect(shape).to_have_value("torch.Size([63, 3, 224, 224])")
    shape.fill("63, <b>3</b>")
    expect(message).to_contain_text("'<b>3</b>', which is not a whole number", **WAIT)
    expect(picture).to_contain_text("on 3 of 64")

    bench.get_by_label("keep this plan as A").check()
    shape.fill("64×3×224×224")
    expect(picture).to_contain_text("B · Template rar_split_core_r1", **WAIT)
    expect(message).to_have_text("", use_inner_text=True)
    bench.get_by_text("The same in Python").click()
    bench.locator("pre:visible").click()
    selected = lab.page.evaluate("getSelection().toString()")
    assert "b = tiling.batch_norm_grad(shape=(64, 3, 224, 224)" in selected

    expect(bench.get_by_text("usedCoreNums")).to_be_hidden()
    bench.get_by_text("Upstream's fields").click()
    shape.fill("65×3×224×224")
    expect(picture).to_contain_text("on 33 of", **WAIT)
    expect(bench.get_by_text("usedCoreNums")).to_be_visible()

    bench.get_by_label("paste").press_sequentially("Ascend950PR_9579", delay=20)
    expect(picture).to_contain_text("of 56 cores", **WAIT)
    expect(bench.get_by_label("vector_cores")).to_have_value("56")
    expect(bench.get_by_label("chip").locator("option:checked")).to_have_text("Ascend950PR_9579")

    files = set(lab.folder.iterdir())
    with lab.page.expect_download() as saving:
        bench.get_by_role("button", name="Save as SVG").click()
    assert saving.value.suggested_filename.endswith("batch_norm_grad.svg")
    label = ElementTree.parse(saving.value.path()).getroot().get("aria-label")
    assert label == picture.get_attribute("aria-label")
    assert set(lab.folder.iterdir()) == files


def test_pasting_a_dump_in_16_tiling_data(lab):
    lab.open("16_tiling_data.ipynb")
    lab.run_all()
    reader = lab.find(".ov-live:has(textarea)")
    pasted = '"1 4 4294967297 "\n    "8589934595 17179869188 4611686019501129728 ";\n'
    reader.get_by_label("dump", exact=True).fill(pasted)
    expect(reader.locator(".ov-canvas svg")).to_contain_text("dimHin3dimWin2", **WAIT)
