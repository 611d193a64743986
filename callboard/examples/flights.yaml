# A flight booking over several turns. A model only finds the places in a message, as a small one mixes up
# "from" and "to". Code works out the route, and choosing and paying are steps of the graph.
callboard: 1

tools:
  - name: search_flights
    description: List tomorrow's flights between two cities. Use it when the route is known.
    kind: code
    effect: read
    label:
      en: "Querying flights from {{ args.origin }} to {{ args.destination }}…"
      zh: 正在查询航班…
    parameters:
      type: object
      properties:
        origin: {type: string, description: "The city to leave from, such as Berlin"}
        destination: {type: string, description: "The city to fly to, such as Paris"}
      required: [origin, destination]
    config:
      code: |
        def main(origin, destination):
            flights = [("CB101", "07:30", 89), ("CB205", "12:15", 129), ("CB342", "19:40", 74)]
            return [
                {
                    "label": {"en": f"{number} at {time}, €{price}", "zh": f"{number}，{time} 起飞，{price} 欧元"},
                    "number": number,
                    "time": time,
                    "price": price,
                }
                for number, time, price in flights
            ]

  - name: book_flight
    description: Charge the customer and issue a ticket. Use it when they have chosen a flight.
    kind: code
    confirm: true  # set expressly, so that it binds a tool node too
    title:
      en: "Pay €{{ args.price }} for flight {{ args.flight }}"
      zh: "支付 {{ args.price }} 欧元，预订 {{ args.flight }} 航班"
    label: {en: Paying…, zh: 正在支付…}
    parameters:
      type: object
      properties:
        origin:
          type: string
          enum: [Berlin, London, Madrid, Paris]
          description: The city to leave from, such as Berlin
          x-title: {en: From, zh: 出发地}
          x-labels:
            Berlin: {en: Berlin, zh: 柏林}
            London: {en: London, zh: 伦敦}
            Madrid: {en: Madrid, zh: 马德里}
            Paris: {en: Paris, zh: 巴黎}
        destination:
          type: string
          enum: [Berlin, London, Madrid, Paris]
          description: The city to fly to, such as Paris
          x-title: {en: To, zh: 目的地}
          x-labels:
            Berlin: {en: Berlin, zh: 柏林}
            London: {en: London, zh: 伦敦}
            Madrid: {en: Madrid, zh: 马德里}
            Paris: {en: Paris, zh: 巴黎}
        day: {type: string, format: date, description: Such as 2030-02-14, x-title: {en: Date, zh: 日期}}
        time: {type: string, description: Such as 12:15, x-title: {en: Departs, zh: 起飞时间}}
        flight: {type: string, description: Such as CB205, x-title: {en: Flight, zh: 航班}}
        passenger: {type: string, description: The full name as in the passport, x-title: {en: Passenger, zh: 乘客}}
        price: {type: number, exclusiveMinimum: 0, description: Such as 129, x-title: {en: Price in euros, zh: 票价（欧元）}}
      required: [origin, destination, day, time, flight, passenger, price]
    config:
      code: |
        def main(origin, destination, day, time, flight, passenger, price):
            # A sample: no money moves.
            return {"ticket": f"{flight}-{len(passenger):03}"}

workflows:
  - slug: flights
    name: {en: Flight booking, zh: 机票预订}
    public: true
    greeting:
      en: I book tomorrow's flights between Berlin, London, Madrid and Paris.
      zh: 我可以预订明天往来柏林、伦敦、马德里和巴黎的航班。
    suggestions:
      - {en: I want to fly to Paris., zh: 我想去巴黎。}
      - {en: Book a flight from London to Madrid., zh: 订一张从伦敦到马德里的机票。}
    nodes:
      - {id: start, kind: start, title: {en: Start, zh: 开始}, position: {x: 0, y: 0}}
      - id: read
        kind: llm
        title: {en: Read the cities, zh: 读取城市}
        position: {x: 0, y: 130}
        config:
          model: examples
          system:
            en: Copy the names of the cities in the traveller's last message, exactly as written there. There may be none.
            zh: '找出用户最后一条消息中的城市名，照原样用中文抄写。例如“我想去南京”的答案是 {"cities": ["南京"]}'
          output_schema:
            type: object
            properties: {cities: {type: array, items: {type: string, maxLength: 30}, maxItems: 4}}
            required: [cities]
      - id: route
        kind: code
        title: {en: Work out the route, zh: 确定航线}
        position: {x: 264, y: 130}
        config:
          arguments: {message: "{{ message }}", places: "{{ read.data.cities }}", known: "{{ vars }}", now: "{{ now }}"}
          code: |
            import datetime
            import re

            CHINESE = {"Berlin": "柏林", "London": "伦敦", "Madrid": "马德里", "Paris": "巴黎"}
            SERVED = {name.lower(): city for city in CHINESE for name in (city, CHINESE[city])}
            SERVED.update({"倫敦": "London", "馬德里": "Madrid"})
            OTHER = {"origin": "destination", "destination": "origin"}

            # The words before and after a city say what it is to the traveller.
            BEFORE = {
                "origin": r"(\b(from|leave|leaving|departing|out of|am in|m in|live in)|\b(origin|departure)\b.*|从|從|由|我在|(出发地|出发城市|起点).*)\s*$",
                "destination": r"(\b(to|for|into|visit|(arrive|arriving|land) (in|at))|\bdestination\b.*|到|去|往|飞|飛|至|回|(目的地|终点).*)\s*$",
            }
            AFTER_ORIGIN = r"\s*(to\b|[-–>→]|出发|起飞|到|去|飞|至)"
            BEFORE_UNWANTED = r"\b(not|instead of|rather than)\b|n['’]t\b|不[是去从要想飞到在]|别|\bchange( it)?( from)?\s*$"
            AFTER_UNWANTED = r"\s*[改换][成为到]|\s*不去"
            GIVING_UP = r"never ?mind|cancel|forget it|start (over|again)|changed my mind|算了|取消|不订|不飞了|不去了|重新"
            TURNING_ROUND = r"other way|reverse|swap|反过来|反了|对调"

            def mentions(text, places):
                """Each place in the text, with its role if the wording gives one."""
                names = {name for name in [*SERVED, *places] if name in text}
                pattern = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
                found, end = [], 0
                for match in re.finditer(pattern, text) if names else []:
                    before, after = re.split(r"[,.;!?，。；！？]", text[end : match.start()])[-1], text[match.end() :]
                    roles = [role for role in BEFORE if re.search(BEFORE[role], before)]
                    if re.search(BEFORE_UNWANTED, before) or re.match(AFTER_UNWANTED, after):
                        roles = ["unwanted"]
                    elif re.match(AFTER_ORIGIN, after):
                        roles.append("origin")
                    found.append((match.group(0), roles[0] if roles else None))
                    end = match.end()
                return found

            def main(message, places, known, now):
                text = message.lower()
                # The model is needed only to notice a place that is not served, and only what the traveller wrote counts.
                places = [place.lower() for place in places if len(place) > 1]
                places = [place for place in places if not any(name in place or place in name for name in SERVED)]
                found = [(SERVED.get(name), role) for name, role in mentions(text, places) if role or name in SERVED]
                wanted = [(city, role) for city, role in found if role != "unwanted"]
                route = {role: known.get(role) for role in OTHER}
                if re.search(GIVING_UP, text) and not any(city for city, _ in wanted):
                    return {"origin": None, "destination": None, "next": "give_up"}
                if re.search(TURNING_ROUND, text) and not wanted:
                    route = {role: route[OTHER[role]] for role in route}

                dropped = [role for role in route if route[role] and (route[role], "unwanted") in found]
                route.update({role: None for role in dropped})
                if len(wanted) == 1 and len(dropped) == 1 and re.search("change|[改换][成为到]", text):
                    wanted = [(wanted[0][0], dropped[0])]  # "change Berlin to London" says nothing of direction
                given = {role: None for _, role in wanted if role}  # a place that is not served leaves its role empty
                given.update({role: city for city, role in wanted if role and city})
                bare = [city for city, role in wanted if not role and city not in given.values()]
                free = [role for role in route if role not in given]
                if len(bare) == 1 and len(free) == 2:
                    # A city alone answers the question that was asked. With none open, it could be either end.
                    free = [role for role in ("destination", "origin") if not route[role]]
                    if not free and bare[0] not in route.values():
                        return {**route, "next": "unclear", "en": bare[0], "zh": CHINESE[bare[0]]}
                given.update(dict(zip(free, bare)))
                for role, city in given.items():
                    route[role] = city
                    if route[OTHER[role]] == city:
                        route[OTHER[role]] = None

                tomorrow = datetime.date.fromisoformat(now[:10]) + datetime.timedelta(days=1)
                return {
                    **route,
                    "next": "where_to" if not route["destination"] else "where_from" if not route["origin"] else "search",
                    "zh": {role: CHINESE.get(route[role]) for role in route},
                    "day": tomorrow.isoformat(),
                }
      # The next message is a new run, and finds these under vars.
      - id: remember
        kind: set
        title: {en: Keep the route, zh: 记住航线}
        position: {x: 528, y: 130}
        config:
          values: {origin: "{{ route.result.origin }}", destination: "{{ route.result.destination }}"}
      - id: complete
        kind: branch
        title: {en: "Is it complete?", zh: 航线完整吗？}
        position: {x: 792, y: 130}
        config:
          cases:
            - {port: no_destination, all: [{left: "{{ route.result.next }}", op: "==", right: where_to}]}
            - {port: no_origin, all: [{left: "{{ route.result.next }}", op: "==", right: where_from}]}
            - {port: unclear, all: [{left: "{{ route.result.next }}", op: "==", right: unclear}]}
            - {port: given_up, all: [{left: "{{ route.result.next }}", op: "==", right: give_up}]}
      - id: where_to
        kind: reply
        title: {en: Ask where to, zh: 询问目的地}
        position: {x: 1056, y: 0}
        config:
          text:
            en: "{% if vars.origin %}From {{ vars.origin }}, then. {% endif %}Where to? I fly between Berlin, London, Madrid and Paris."
            zh: "{% if vars.origin %}好的，从{{ route.result.zh.origin }}出发。{% endif %}您要去哪里？可选柏林、伦敦、马德里和巴黎。"
      - id: where_from
        kind: reply
        title: {en: Ask where from, zh: 询问出发地}
        position: {x: 1056, y: 96}
        config:
          text:
            en: "To {{ vars.destination }}, then. Where from? I fly between Berlin, London, Madrid and Paris."
            zh: "好的，去{{ route.result.zh.destination }}。您从哪里出发？可选柏林、伦敦、马德里和巴黎。"
      - id: which_end
        kind: reply
        title: {en: Ask which end, zh: 确认方向}
        position: {x: 1056, y: 192}
        config:
          text:
            en: "Is that “from {{ route.result.en }}” or “to {{ route.result.en }}”?"
            zh: "您是要“从{{ route.result.zh }}出发”，还是“去{{ route.result.zh }}”？"
      - id: search
        kind: tool
        title: {en: Search flights, zh: 查询航班}
        position: {x: 0, y: 430}
        config: {tool: search_flights, arguments: {origin: "{{ vars.origin }}", destination: "{{ vars.destination }}"}}
      # The traveller sees only each label. The price comes from the search, and never from the chat.
      - id: flight
        kind: ask
        title: {en: Choose a flight, zh: 选择航班}
        position: {x: 264, y: 430}
        config:
          question:
            en: "From {{ vars.origin }} to {{ vars.destination }} tomorrow, {{ route.result.day }}. Which flight would you like?"
            zh: "明天（{{ route.result.day }}）从{{ route.result.zh.origin }}到{{ route.result.zh.destination }}，您想坐哪个航班？"
          choices: "{{ search.result }}"
      - id: passenger
        kind: ask
        title: {en: "Who is flying?", zh: 填写乘客}
        position: {x: 528, y: 430}
        config:
          question: {en: "Who is flying?", zh: 请填写乘客信息。}
          form:
            type: object
            properties: {name: {type: string, x-title: {en: Full name, zh: 姓名}, minLength: 2, maxLength: 80}}
            required: [name]
      - id: pay
        kind: tool
        title: {en: Book and pay, zh: 预订并付款}
        position: {x: 792, y: 430}
        config:
          tool: book_flight
          arguments:
            origin: "{{ vars.origin }}"
            destination: "{{ vars.destination }}"
            day: "{{ route.result.day }}"
            time: "{{ flight.answer.time }}"
            flight: "{{ flight.answer.number }}"
            passenger: "{{ passenger.answer.name }}"
            price: "{{ flight.answer.price }}"
      - id: forget
        kind: set
        title: {en: Forget the route, zh: 清除航线}
        position: {x: 1056, y: 430}
        config: {values: {origin: null, destination: null}}
      - id: booked
        kind: reply
        title: {en: Give the ticket, zh: 告知票号}
        position: {x: 1056, y: 560}
        config:
          text:
            en: "Booked. Your ticket is **{{ pay.result.ticket }}**."
            zh: "预订成功，您的票号是 **{{ pay.result.ticket }}**。"
      - id: not_booked
        kind: reply
        title: {en: Nothing booked, zh: 未预订}
        position: {x: 528, y: 640}
        config: {text: {en: Nothing was booked or charged., zh: 没有预订，也没有扣款。}}
      - id: given_up
        kind: reply
        title: {en: Drop the search, zh: 放弃查询}
        position: {x: 1056, y: 288}
        config:
          text:
            en: I have dropped this search. A ticket that you have already paid for is not changed.
            zh: 好的，这次不订了。已经付款的机票不受影响。
    edges:
      - {from: start, to: read}
      - {from: read, to: route}
      - {from: route, to: remember}
      - {from: remember, to: complete}
      - {from: complete, port: no_destination, to: where_to}
      - {from: complete, port: no_origin, to: where_from}
      - {from: complete, port: unclear, to: which_end}
      - {from: complete, port: given_up, to: given_up}
      - {from: complete, port: else, to: search}
      - {from: search, to: flight}
      - {from: flight, to: passenger}
      - {from: passenger, to: pay}
      - {from: pay, to: forget}
      - {from: forget, to: booked}
      - {from: flight, port: declined, to: not_booked}
      - {from: passenger, port: declined, to: not_booked}
      - {from: pay, port: error, to: not_booked}
