"""A term's link opens the learner's own glossary at that term."""

from playwright.sync_api import expect


def test_a_link_opens_the_glossary_at_its_term(lab):
    lab.open("02_cores_and_tiles.ipynb")
    lab.find("a").get_by_text("share", exact=True).first.click()
    lab.wait_for_notebook("glossary.ipynb")
    expect(lab.find("h4").filter(has_text="share").first).to_be_in_viewport(timeout=30_000)
