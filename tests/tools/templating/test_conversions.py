import jinja2
import pytest

from tools.base.errors import Failure
from tools.templating import templates

SCOPE = {"words": ["a", "é"], "rows": [{"n": 1, "ok": True}, {"ok": None}], "order": {"名": "<1>"}, "nothing": None}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ words | prose }}", '["a", "é"]'),
        ("{{ rows | prose }}", "[{'n': 1, 'ok': True}, {'ok': None}]"),
        ("{{ order | prose }}", '{"名": "<1>"}'),
        ("{{ nothing | prose }}{{ [] | prose }}{{ true | prose }}{{ 0 | prose }}", "True0"),
        ("{{ words | markdown }}", "- a\n- é"),
        ("{{ order | markdown }}", '{\n  "名": "<1>"\n}'),
        ("{{ '[1.10, null]' | fromjson }}", [1.1, None]),
        ("{{ 'no' | fromjson('instead') }}", "instead"),
        ("{{ [[1, [2]], none, [3]] | flatten }}", [1, [2], None, 3]),
        ("{{ [words | expect('string', 'array'), nothing | expect('number')] }}", [["a", "é"], None]),
        ("{{ '1970-01-01T08:01:00+08:00' | timestamp }}", 60),
        ("{{ ['ab', 'Ab'] | select('containing', 'a') }}", ["ab"]),
    ],
)
def test_filters_convert_values(template, expected):
    assert templates.render(template, SCOPE) == expected


@pytest.mark.parametrize(
    "template",
    ["{{ true | expect('number') }}", "{{ 'no' | fromjson }}", "{{ '2027-01-01' | timestamp }}", "{{ gone | prose }}"],
)
def test_what_cannot_be_converted_fails(template):
    with pytest.raises(Failure):
        templates.render(template, SCOPE)


@pytest.mark.parametrize(
    "template",
    [
        "{{ words }} {{ rows }} {{ nothing }} {{ 1 > 0 }}",
        "{% for row in rows %}{{ loop.index }}:{{ row.n }}{{ row.n | upper }}{{ ',' if not loop.last }}{% endfor %}",
        "{% for each in order.lines %}x{% else %}none{% endfor %}{{ order.lines | length }}",
        "{{ gone }}{{ words[5] }}{{ [] | first }}{{ gone is defined }}{{ gone | default('d') }}{{ gone == 1 }}",
        "{% macro twice(x) %}{{ x }}{{ x }}{% endmacro %}{{ twice(order.gone) }}{{ twice(words[0].upper()) }}",
        "{% set sum = namespace(n=0) %}{% for row in rows if row.n %}{% set sum.n = row.n %}{% endfor %}{{ sum.n }}",
    ],
)
def test_a_lenient_template_gives_what_plain_jinja_does(template):
    assert templates.render_text("{% lenient %}" + template, SCOPE) == jinja2.Template(template).render(SCOPE)


def test_a_lenient_template_keeps_to_the_limits():
    with pytest.raises(Failure, match="characters"):
        templates.render_text("{% lenient %}{% for _ in range(9999) %}{{ big }}{% endfor %}", {"big": ["x" * 9999]})
