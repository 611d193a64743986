# A sales analyst. Code writes the SQL for the usual questions, which a small model gets wrong, and a model writes it
# for any other. The chart and the summary are made from the rows, so no figure is the model's own.
callboard: 1

tools:
  - name: query_sales
    description: Use it for any question about sales.
    kind: sql
    label: {en: Querying sales…, zh: 正在查询销售数据…}
    config:
      database: sales.sqlite3  # made-up figures, in the data folder
      tables:
        - name: sales
          columns: {month: "text, such as 2026-03", region: text, product: text, units: integer, revenue: "integer, in USD"}
          shared: true  # a table of customers' own rows would have a filter on user.id

  - name: draw_chart
    description: Show the user a chart. Use it when figures are easier to see than to read.
    kind: chart
    hide_card: true  # the chart itself is shown

workflows:
  - slug: sales
    name: {en: Sales analyst, zh: 销售分析}
    public: true
    greeting:
      en: Ask me about 2026's revenue or units, by month, region or product.
      zh: 可以问我 2026 年的营收或销量，按月份、地区或产品统计。
    suggestions:
      - {en: "What is the revenue by region?", zh: 各地区的营收是多少？}
      - {en: "How many units did we sell each month?", zh: 每个月的销量是多少？}
      - {en: Revenue by region and product, zh: 按地区和产品统计营收}
    nodes:
      - {id: start, kind: start, title: {en: Start, zh: 开始}, position: {x: 0, y: 0}}
      - id: read
        kind: code
        title: {en: Read the question, zh: 理解问题}
        position: {x: 264, y: 0}
        config:
          arguments: {message: "{{ message }}", last: "{{ vars.asked | default({}) }}"}
          code: |
            import re

            MONTHS = "jan(uary)? feb(ruary)? mar(ch)? apr(il)? may june? july? aug(ust)? sep(tember)? oct(ober)? nov(ember)? dec(ember)?"
            NUMERALS = "一 二 三 四 五 六 七 八 九 十 十一 十二"
            # What a word can name: (a column, one of its values), a column to group by, or one to add up.
            VALUES = [
                ("month", f"2026-{n:02}", rf"\b{name}\b|2026-{n:02}|0?{n} ?月份?|{numeral}月份?")
                for n, name, numeral in zip(range(1, 13), MONTHS.split(), NUMERALS.split())
            ][::-1]  # so that 11月 is not read as 1月
            VALUES += [
                ("region", name, rf"\b{name.lower()}(ern)?\b( region)?|{chinese}[区部]|华{chinese}")
                for name, chinese in (("North", "北"), ("South", "南"), ("East", "东"), ("West", "西"))
            ]
            VALUES += [
                ("product", "Desk lamp", "(desk )?lamps?|台灯"),
                ("product", "Kettle", "kettles?|电?热?水壶"),
                ("product", "Blanket", "blankets?|毛毯|毯子"),
            ]
            TERMS = VALUES + [
                ("groups", "month", "month(s|ly)?|月份?度?"),
                ("groups", "region", "region(s|al)?|areas?|地区|区域"),
                ("groups", "product", "products?|产品|商品"),
                ("sums", "units", "units?|quantity|how many|销售?量|数量|件数|多少[件个台条]"),
                ("sums", "revenue", "revenues?|income|turnover|money|营收|销售额|营业额|收入|金额|多少钱"),
            ]
            NOT = r"(\b(not|instead of|rather than|except|without)( by| in| for| the)* |(不是|不要|不按|不看|除了|不含)按?)"
            GOING_ON = r"instead|sorry|actually|only|just|what about|how about|^no\b|\bnot\b|also|^and |^now |改|换|只|呢|不|再"
            FILLER = (
                r"\b(what|which|s|is|was|are|were|the|a|of|by|per|each|every|all|for|in|and|our|we|i|me|it|that|them|did|do|"
                r"have|has|had|how|much|about|show|give|chart|compare|please|total|overall|sales|sell|sells|sold|make|made|"
                r"highest|lowest|most|least|best|worst|broken|break|down|split|instead|sorry|meant?|actually|no|only|just|"
                r"also|now|2026|year)\b|2026|对不起|不好意思|抱歉|不对|算了|还是|我想|我要|统计|显示|对比|比较|情况|销售|多少|一下|分别|所有|全部|"
                r"最[高低多少好差]|[改换][成为]?|[请给我看查的了是和与及按各每个哪总共计一全年呢吗吧只再分卖得不]|[\W_]"
            )

            def main(message, last):
                text, wanted, unwanted = message.lower(), {}, {}
                for kind, name, pattern in TERMS:
                    for found, words in ((unwanted, f"{NOT}({pattern})"), (wanted, pattern)):
                        if re.search(words, text):
                            found[kind] = [*found.get(kind, []), name]
                            text = re.sub(words, " ", text)
                if "sums" not in wanted and re.search(r"\bs(old|ells?)\b|卖", text):
                    wanted["sums"] = ["units"]
                elif "sums" not in wanted and re.search("sales|销售", text):
                    wanted["sums"] = ["revenue"]

                # A correction, or half a question, changes the last question and keeps the rest of it.
                is_total = bool(re.search("total|overall|总|一共", text))
                goes_on = re.search(GOING_ON, message.lower()) or "sums" not in wanted or (len(wanted) == 1 and not is_total)
                asked = {kind: names for kind, names in last.items() if kind not in wanted.get("groups", [])} if goes_on else {}
                if is_total:
                    asked["groups"] = []
                if re.search("also|再", text):
                    wanted["groups"] = asked.get("groups", []) + wanted.get("groups", [])
                asked.update(wanted)
                for kind, names in unwanted.items():
                    everything = [name for each, name, _ in TERMS if each == kind != "groups"]
                    asked[kind] = [name for name in asked.get(kind) or everything if name not in names]

                columns = ["month", "region", "product"]
                only = {column: sorted(asked[column]) for column in columns if asked.get(column)}
                groups = [each for each in columns if each in asked.get("groups", []) or len(wanted.get(each, [])) > 1]
                sums = asked.get("sums") or ["revenue"]
                tests = [column + " IN ('" + "', '".join(only[column]) + "')" for column in only]
                sql = f"SELECT {', '.join(groups + [f'SUM({each}) AS {each}' for each in sums])} FROM sales"
                sql += (" WHERE " + " AND ".join(tests) if tests else "") + (" GROUP BY " + ", ".join(groups) if groups else "")

                is_usual = not re.sub(FILLER, "", text)
                return {
                    "by": "nobody" if not (wanted or unwanted or is_total) else "code" if is_usual else "model",
                    "sql": sql,
                    "only": only,
                    "asked": {**only, "groups": groups, "sums": sums},
                    "named": [name for kind in wanted if kind != "month" for name in wanted[kind]],
                }
      - id: writer
        kind: branch
        title: {en: "Who writes SQL?", zh: 由谁写 SQL？}
        position: {x: 528, y: 0}
        config:
          cases:
            - {port: code, all: [{left: "{{ read.result.by }}", op: "==", right: code}]}
            - {port: model, all: [{left: "{{ read.result.by }}", op: "==", right: model}]}
      - id: remember
        kind: set
        title: {en: Keep the question, zh: 记住问题}
        position: {x: 792, y: 0}
        config: {values: {asked: "{{ read.result.asked }}"}}
      - id: write
        kind: llm
        title: {en: Write SQL, zh: 编写 SQL}
        position: {x: 792, y: 110}
        config:
          model: examples
          system: |
            Write one SQLite SELECT for the question, over the table sales(month, region, product, units, revenue).
            The months are '2026-01' to '2026-12'. The regions are 'North', 'South', 'East' and 'West'. The products are
            'Desk lamp', 'Kettle' and 'Blanket'. For "the two products with the most revenue", write
            SELECT product, SUM(revenue) AS revenue FROM sales GROUP BY product ORDER BY 2 DESC LIMIT 2
          output_schema: {type: object, properties: {sql: {type: string}}, required: [sql]}
      - id: query
        kind: tool
        title: {en: Query sales, zh: 查询销售数据}
        position: {x: 1056, y: 50}
        config: {tool: query_sales, arguments: {sql: "{{ write.data.sql | default(read.result.sql) }}"}}
      - id: report
        kind: code
        title: {en: Make a table, zh: 生成表格}
        position: {x: 0, y: 300}
        config:
          arguments:
            table: "{{ query.result }}"
            read: "{{ read.result }}"
            sql: "{{ write.data.sql | default('') }}"
            language: "{{ user.language | default('') }}"
          code: |
            CHINESE = {
                "month": "月份", "region": "地区", "product": "产品", "Units": "销量", "Revenue": "营收", "Result": "结果",
                "North": "北区", "South": "南区", "East": "东区", "West": "西区",
                "Desk lamp": "台灯", "Kettle": "水壶", "Blanket": "毛毯",
            }

            def main(table, read, sql, language):
                if "cut" in table or (sql and any(name.lower() not in sql.lower() for name in read["named"])):
                    raise ValueError("the query leaves out a part of the question")
                chinese = language.lower().startswith("zh")
                columns, rows = table["columns"], table["rows"]
                groups = [n for n, cell in enumerate(rows[0]) if isinstance(cell, str)]
                numbers = [n for n in range(len(columns)) if n not in groups]

                def say(word):
                    return CHINESE.get(word, word) if chinese else word

                def heading(n):
                    if columns[n] in ("units", "revenue"):
                        return say(columns[n].capitalize())
                    return say("Result") if chinese else columns[n]

                def label(row, places):
                    return " / ".join(say(row[n]) for n in places)

                def figure(n, value):
                    digits = f"{value:,.2f}".removesuffix(".00")
                    return digits if columns[n] != "revenue" else f"{digits} 美元" if chinese else f"${digits}"

                def extreme(n, value):
                    tied = [label(row, groups) for row in rows if row[n] == value]
                    return {"where": ("、" if chinese else ", ").join(tied), "figure": figure(n, value)}

                summaries = []
                for n in numbers:
                    values = [row[n] for row in rows]
                    summary = {"name": heading(n), "mean": figure(n, sum(values) / len(values))}
                    summaries.append({**summary, "highest": extreme(n, max(values)), "lowest": extreme(n, min(values))})

                # With two groups, the last one's values become the series, as long as no pair is missing.
                labels = list(dict.fromkeys(label(row, groups[:-1]) for row in rows))
                names = list(dict.fromkeys(label(row, groups[-1:]) for row in rows))
                cells = {(label(row, groups[:-1]), label(row, groups[-1:])): row[numbers[0]] for row in rows}
                if len(groups) > 1 and len(numbers) == 1 and len(names) <= 6 and len(cells) == len(labels) * len(names):
                    series = [{"name": name, "values": [cells[(each, name)] for each in labels]} for name in names]
                else:
                    labels = [label(row, groups) for row in rows]
                    series = [{"name": heading(n), "values": [row[n] for row in rows]} for n in numbers]

                # The title says what was added up, which shows the user at once if they were misunderstood.
                sums, by = [heading(n) for n in numbers], [say(columns[n]) for n in groups]
                only = [] if sql else [say(name) for column in read["only"] for name in read["only"][column]]
                if chinese:
                    title = (f"按{'和'.join(by)}统计的" if by else "") + "和".join(sums) + (f"（{'、'.join(only)}）" if only else "")
                else:
                    title = " and ".join(sums).capitalize() + (f" by {' and '.join(by)}" if by else "")
                    title += f" ({', '.join(only)})" if only else ""
                is_over_time = all(each.startswith("2026-") and "/" not in each for each in labels) and labels == sorted(labels)
                return {
                    "title": title,
                    "shape": "line" if is_over_time else "bar",
                    "labels": labels,
                    "series": series,
                    "summaries": summaries,
                    "rows": len(rows),
                }
      - id: size
        kind: branch
        title: {en: "One row?", zh: 只有一行吗？}
        position: {x: 264, y: 300}
        config:
          cases: [{port: one_row, all: [{left: "{{ report.result.rows }}", op: "==", right: 1}]}]
      - id: chart
        kind: tool
        title: {en: Draw a chart, zh: 绘制图表}
        position: {x: 528, y: 390}
        config:
          tool: draw_chart
          arguments:
            type: "{{ report.result.shape }}"
            title: "{{ report.result.title[:100] }}"
            labels: "{{ report.result.labels }}"
            series: "{{ report.result.series }}"
      - id: summary
        kind: reply
        title: {en: Answer, zh: 回答}
        position: {x: 792, y: 300}
        config:
          text:
            en: |
              {% for each in report.result.summaries -%}
              {% if report.result.rows == 1 -%}
              {{ report.result.title if loop.length == 1 else each.name }}: {{ each.highest.where }} **{{ each.highest.figure }}**
              {%- else -%}
              {{ each.name }}: the highest is {{ each.highest.where }} ({{ each.highest.figure }}), the lowest {{ each.lowest.where }} ({{ each.lowest.figure }}), and the mean {{ each.mean }}.
              {%- endif %}

              {% endfor -%}
              {% if read.result.by == 'model' -%}
              A model wrote this query, so check that it is what you asked:

              ```sql
              {{ write.data.sql }}
              ```
              {%- endif %}
            zh: |
              {% for each in report.result.summaries -%}
              {% if report.result.rows == 1 -%}
              {{ report.result.title if loop.length == 1 else each.name }}：{{ each.highest.where }} **{{ each.highest.figure }}**
              {%- else -%}
              {{ each.name }}最高的是{{ each.highest.where }}（{{ each.highest.figure }}），最低的是{{ each.lowest.where }}（{{ each.lowest.figure }}），平均 {{ each.mean }}。
              {%- endif %}

              {% endfor -%}
              {% if read.result.by == 'model' %}这次的查询由模型编写，请核对结果是否符合您的问题。{% endif %}
      - id: sorry
        kind: reply
        title: {en: Say sorry, zh: 致歉}
        position: {x: 264, y: 560}
        config:
          text:
            en: I could not work that out. Try asking for revenue or units by month, region or product.
            zh: 这个问题我算不出来。您可以问营收或销量，按月份、地区或产品统计。
    edges:
      - {from: start, to: read}
      - {from: read, to: writer}
      - {from: writer, port: code, to: remember}
      - {from: writer, port: model, to: write}
      - {from: writer, port: else, to: sorry}
      - {from: remember, to: query}
      - {from: write, to: query}
      - {from: query, to: report}
      - {from: report, to: size}
      - {from: size, port: one_row, to: summary}
      - {from: size, port: else, to: chart}
      - {from: chart, to: summary}
      - {from: chart, port: error, to: summary}
      - {from: query, port: error, to: sorry}
      - {from: report, port: error, to: sorry}
