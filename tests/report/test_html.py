from rebalance.report.html import _prose


def test_backticks_become_code_and_everything_else_stays_text():
    assert _prose("Run `fit <b>` & see <i>.") == "Run <code>fit &lt;b&gt;</code> &amp; see &lt;i&gt;."
