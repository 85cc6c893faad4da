import pytest

from evidentiality.text.markup import html_text


@pytest.mark.parametrize(
    "unseen",
    [
        "<script>if (a<b) write('<p>secret</p>')</script>",
        "<STYLE>p { content: 'secret' }</STYLE >",
        "<template><p>secret</p><template>secret</template>secret</template>",
        "<!-- <p>secret</p> -->",
        "<noscript>secret</noscript>",
        "<div hidden><div>secret</div>secret</div>",
        '<span title="a > b" aria-hidden="TRUE">secret</span>',
        "<span style='color: red; DISPLAY : none !important'>secret</span>",
        "<span style=visibility:hidden>secret<br>secret</span>",
        '<b style="display&#58;none">secret</b>',
        "<dialog>secret</dialog>",
        '<svg aria-hidden="true"/>',
        '<img hidden alt="secret">',
    ],
)
def test_what_a_person_cannot_see_is_left_out(unseen):
    assert html_text(f"<div>before {unseen} after</div>") == "before after"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<table><tr><td>4</td><td>12</td></tr><tr><td>5<td>6</table>", "4\t12\n5\t6"),
        ("<h1>4</h1><p>12</p>7<br>8", "4\n\n12\n\n7\n8"),
        ("4</td><td>12", "4\t12"),
        ("<del>40</del>30", "40 30"),
        ('<span style="display:block">4</span>12', "4 12"),
        ("<b>4</b>12 un<i>safe</i>\n  &amp;&nbsp;more", "412 unsafe & more"),
        ("30<sup>3</sup>, 10<sup>-<i>2</i></sup>, H<sub>2</sub>O", "30³, 10⁻², H₂O"),
        ("the 21<sup>st</sup>, 2<sup>n</sup>", "the 21st, 2^n"),
        ("<pre><b>a</b>\nb  c\nd</pre>", "a\nb  c\nd"),
        ("1 < 2 and 3 > 2", "1 < 2 and 3 > 2"),
        ('<p aria-hidden="false" class="hidden-xs" title="hidden">seen</p>', "seen"),
        ("<ul><li hidden>secret<ul><li>secret</ul><li>seen</ul>", "seen"),
        ("<p hidden>secret<p>seen", "seen"),
        ("<div><span hidden>secret</div>seen", "seen"),
        ("seen<script>secret", "seen"),
        ("seen<!-- secret", "seen"),
        ('seen<a href="secret', "seen"),
        pytest.param("&#" + "9" * 5000 + ";", "\ufffd", id="overlong entity"),
    ],
)
def test_text_is_laid_out_as_it_is_seen(html, text):
    assert html_text(html) == text
