# A restaurant booking. It shows what guards a call: a schema, a date in words, rules and an approval.
callboard: 1

tools:
  - name: book_table
    description: Book a table. Use it when the guest has given the day, the time and the number of guests.
    kind: code
    title: {en: "Book a table for {{ args.guests }}", zh: "预订 {{ args.guests }} 人的餐位"}
    label: {en: Booking a table…, zh: 正在订位…}
    parameters:
      type: object
      properties:
        # "tomorrow" or "明天" becomes a date before anything else sees it.
        day:
          type: string
          format: date
          description: A date, or a day in words such as tomorrow
          x-title: {en: Day, zh: 日期}
        time: {type: string, pattern: "^[0-2][0-9]:[0-5][0-9]$", description: "Such as 19:00", x-title: {en: Time, zh: 时间}}
        guests: {type: integer, minimum: 1, description: The number of people, x-title: {en: Guests, zh: 人数}}
      required: [day, time, guests]
    # Rules, and not an enum and a maximum: a server that holds its model to the schema would turn 30 guests into 3.
    rules:
      - {check: guests <= 8, message: {en: A table seats 8 at most., zh: 一桌最多 8 人。}}
      - check: "'12:00 13:00 18:00 19:00 20:00' contains time"
        message: {en: "The times are 12:00, 13:00, 18:00, 19:00 and 20:00.", zh: 时间只能是 12:00、13:00、18:00、19:00 或 20:00。}
      - {check: day > now, message: {en: Tables can be booked from tomorrow on., zh: 只能预订明天及以后的餐位。}}
    result: >-
      {% if (user.language | default(''))[:2] == 'zh' -%}
      已订好 {{ args.day }} {{ args.time }} 的 {{ args.guests }} 人餐位。
      {%- else -%}
      A table for {{ args.guests }} is booked on {{ result.day }} at {{ args.time }}.
      {%- endif %}
    config:
      code: |
        import datetime

        def main(day, time, guests):
            # A sample: nothing is stored. A real restaurant would call its booking system with an http tool.
            return {"day": datetime.date.fromisoformat(day).strftime("%A, %d %B")}

workflows:
  - slug: restaurant
    name: {en: Restaurant booking, zh: 餐厅订位}
    public: true
    greeting:
      en: I can book you a table for up to 8, at 12:00, 13:00, 18:00, 19:00 or 20:00.
      zh: 我可以为您订位，最多 8 人，时间可选 12:00、13:00、18:00、19:00 或 20:00。
    suggestions:
      - {en: Book a table for 4 tomorrow at 19:00., zh: 订明天 19:00 的位子，4 个人。}
      - {en: Book a table for 4 on 2020-02-14 at 19:00., zh: 订 2020-02-14 19:00 的位子，4 个人。}
    nodes:
      - {id: start, kind: start, title: {en: Start, zh: 开始}, position: {x: 0, y: 0}}
      # A small model cannot count days, forgets a detail when another changes, and makes up one that is missing.
      # So code gathers the three details, and the model is asked once they are all known.
      - id: read
        kind: code
        title: {en: Gather details, zh: 收集信息}
        position: {x: 0, y: 130}
        config:
          arguments: {message: "{{ message }}", known: "{{ vars.table | default({}) }}", now: "{{ now }}"}
          code: |
            import datetime
            import re

            WEEKDAYS = zip("monday tuesday wednesday thursday friday saturday sunday".split(), [*"一二三四五六", "[日天]"])
            MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
            NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
            GIVING_UP = "never ?mind|forget it|cancel|算了|不订|取消"
            UNWANTED = r"(\bnot|instead of|rather than) (on |at |for )?[^\s,.]+( ?[ap]m)?|不是[^，,。是]+"

            def in_digits(numeral):
                tens, ten, ones = numeral[0].replace("两", "二").rpartition("十")
                digit = lambda each: "一二三四五六七八九".find(each) + 1 if each else 0
                return str((digit(tens) or 1) * 10 * len(ten) + digit(ones))

            def with_dates(text, today):
                ahead = {"大后天": 3, "day after tomorrow|后天": 2, "tomorrow|明天|明(?=晚)": 1, "today|tonight|今天|今(?=晚)": 0}
                for day, (english, chinese) in enumerate(WEEKDAYS):
                    ahead[f"下下个?(周|星期|礼拜){chinese}"] = 14 + day - today.weekday()
                    ahead[f"下个?(周|星期|礼拜){chinese}|next week( on)? {english}|{english}( of)? next week"] = 7 + day - today.weekday()
                    ahead[f"(周|星期|礼拜){chinese}|{english}"] = (day - today.weekday() - 1) % 7 + 1
                for words, days in ahead.items():
                    text = re.sub(words, f" {today + datetime.timedelta(days)} ", text)
                text = re.sub("(?!(?<=[早晚])一点)[一二两三四五六七八九十]+(?!下)", in_digits, text)
                for number, (word, month) in enumerate(zip(NUMBERS, MONTHS), 1):
                    text = re.sub(rf"\b{word}\b(?! more| less)", str(number), text)
                    text = re.sub(rf"\b{month}[a-z]* (\d\d?)(?:st|nd|rd|th)?\b(?!:| ?pm)(?:,? (\d{{4}}))?", rf"\2年{number}月\1日", text)
                    text = re.sub(rf"\b(\d\d?)(?:st|nd|rd|th)?(?: of)? {month}[a-z]*(?: (\d{{4}}))?", rf"\2年{number}月\1日", text)

                def iso(found):
                    day = f"{int(found[2]):02}-{int(found[3]):02}"
                    return f" {found[1] or today.year + (day < f'{today:%m-%d}')}-{day} "

                return re.sub(r"(\d{4})? ?年? ?(\d\d?) ?月 ?(\d\d?) ?[日号]?", iso, text)

            def main(message, known, now):
                text = with_dates(re.sub(UNWANTED, " ", message.lower()), datetime.date.fromisoformat(now[:10]))
                text, given = re.sub(r"\bnoon\b", "12:00", text.replace("点半", ":30").replace("：", ":")), {}
                if day := re.search(r"\d{4}-\d\d-\d\d", text):
                    given["day"], text = day[0], text.replace(day[0], " ")
                clock = r"(\d\d?)(?: ?[:点] ?(\d\d)(?! ?[个人位])| ?(?:点|[ap]m|o'clock))|(?<=\bat )(\d\d?)\b"
                if time := re.search(clock, text):
                    hour = int(time[1] or time[3])
                    hour += 12 if hour < 11 and not re.search(r"\d ?am\b|morning|上午|早上", text) else 0
                    given["time"], text = f"{hour:02}:{time[2] or '00'}", text.replace(time[0], " ", 1)
                text = re.sub(r"\d+ ?([个张]?(位子|座位|餐位|桌|小时)|[天周号日岁]|table|day|week|hour|min|more|less)", " ", text)
                if guests := re.findall(r"\b\d{1,3}\b", text, re.ASCII):
                    given["guests"] = int(guests[-1])
                if not given and re.search(GIVING_UP, text):
                    return {"table": {}, "next": "give_up"}
                table = known | given
                return {"table": table, "next": "book" if given and len(table) == 3 else "ask"}
      - id: remember
        kind: set
        title: {en: Keep the details, zh: 记住信息}
        position: {x: 264, y: 130}
        config: {values: {table: "{{ read.result.table }}"}}
      - id: route
        kind: branch
        title: {en: "All known?", zh: 信息齐全吗？}
        position: {x: 528, y: 130}
        config:
          cases:
            - {port: given_up, all: [{left: "{{ read.result.next }}", op: "==", right: give_up}]}
            - {port: question, all: [{left: "{{ read.result.next }}", op: "==", right: ask}]}
      - id: ask
        kind: reply
        title: {en: Ask for the rest, zh: 询问缺少的信息}
        position: {x: 792, y: 140}
        config:
          text:
            en: >-
              {% if 'day' not in vars.table %}For which day? You can say “tomorrow”, “Friday” or “14 February”.
              {%- elif 'time' not in vars.table %}At what time: 12:00, 13:00, 18:00, 19:00 or 20:00?
              {%- elif 'guests' not in vars.table %}For how many people?
              {%- else %}For another table, tell me the day, the time or the number of people.{% endif %}
            zh: >-
              {% if 'day' not in vars.table %}您想订哪一天？可以说“明天”、“周五”或“2 月 14 日”。
              {%- elif 'time' not in vars.table %}您想订几点？可选 12:00、13:00、18:00、19:00 或 20:00。
              {%- elif 'guests' not in vars.table %}请问几位？
              {%- else %}如需另外订位，请告诉我日期、时间或人数。{% endif %}
      - id: host
        kind: llm
        title: {en: Book a table, zh: 预订餐位}
        position: {x: 792, y: 240}
        config:
          model: examples
          system: You book tables at a restaurant.
          prompt: "{{ message }}\n(Book: day {{ vars.table.day }}, time {{ vars.table.time }}, guests {{ vars.table.guests }}.)"
          tools: [book_table]
          tool_choice: book_table
          speak: false
          keep_calls: true
      # A model may say "booked" of a call that was declined, or never made. So the guest is told from the calls.
      - id: answer
        kind: reply
        title: {en: Tell the guest, zh: 告知客人}
        position: {x: 1056, y: 240}
        config:
          text:
            en: >-
              {% for call in host.calls if call.ok %}{{ call.result }}{{ ' ' if not loop.last }}{% else -%}
              Nothing was booked. I can book from tomorrow on, for up to 8, at 12:00, 13:00, 18:00, 19:00 or 20:00.
              {%- endfor %}
            zh: >-
              {% for call in host.calls if call.ok %}{{ call.result }}{% else -%}
              没有订位。可以预订明天及以后的餐位，最多 8 人，时间可选 12:00、13:00、18:00、19:00 或 20:00。
              {%- endfor %}
      - id: given_up
        kind: reply
        title: {en: Give up, zh: 放弃预订}
        position: {x: 792, y: 40}
        config:
          text:
            en: All right, I will book nothing more. A table that you have approved stays booked.
            zh: 好的，不再订位。已经确认的订位不受影响。
    edges:
      - {from: start, to: read}
      - {from: read, to: remember}
      - {from: remember, to: route}
      - {from: route, port: given_up, to: given_up}
      - {from: route, port: question, to: ask}
      - {from: route, port: else, to: host}
      - {from: host, to: answer}
